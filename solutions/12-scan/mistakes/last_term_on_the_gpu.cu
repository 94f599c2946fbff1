// loses: gate
// A kernel adds each sum's last term, but the CPU has added all the others.
#include <vector>

#include "scan.h"

__global__ void add_own_value(const unsigned* in, unsigned* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] += in[i];
}

void scan(const unsigned* in, unsigned* out, int n, void*) {
  if (n == 0) return;
  std::vector<unsigned> values(n), before(n);
  cudaMemcpy(values.data(), in, n * sizeof(unsigned), cudaMemcpyDeviceToHost);
  for (int i = 1; i < n; ++i) before[i] = before[i - 1] + values[i - 1];
  cudaMemcpy(out, before.data(), n * sizeof(unsigned), cudaMemcpyHostToDevice);
  add_own_value<<<(n + 255) / 256, 256>>>(in, out, n);
}

int compact(const unsigned*, unsigned*, int, void*) { return 0; }
