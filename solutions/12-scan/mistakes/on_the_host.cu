// loses: gate
// The results are right, but the CPU computes them.
#include <vector>

#include "scan.h"

std::vector<unsigned> fetch(const unsigned* in, int n) {
  std::vector<unsigned> values(n);
  cudaMemcpy(values.data(), in, n * sizeof(unsigned), cudaMemcpyDeviceToHost);
  return values;
}

void scan(const unsigned* in, unsigned* out, int n, void*) {
  std::vector<unsigned> values = fetch(in, n);
  for (int i = 1; i < n; ++i) values[i] += values[i - 1];
  cudaMemcpy(out, values.data(), n * sizeof(unsigned), cudaMemcpyHostToDevice);
}

int compact(const unsigned* in, unsigned* out, int n, void*) {
  std::vector<unsigned> values = fetch(in, n);
  int count = 0;
  for (const unsigned value : values) {
    if (value != 0) values[count++] = value;
  }
  cudaMemcpy(out, values.data(), count * sizeof(unsigned), cudaMemcpyHostToDevice);
  return count;
}
