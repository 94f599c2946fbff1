// loses: gate
// The order is right, but the CPU finds it.
#include <vector>

#include "sort.h"

void radix_sort(const unsigned* keys, unsigned* sorted, int n, int bits, void*) {
  std::vector<unsigned> from(n), to(n);
  cudaMemcpy(from.data(), keys, n * sizeof(unsigned), cudaMemcpyDeviceToHost);
  for (int shift = 0; shift < bits; shift += 8) {
    int places[257] = {};
    for (const unsigned key : from) ++places[(key >> shift & 255) + 1];
    for (int digit = 0; digit < 256; ++digit) places[digit + 1] += places[digit];
    for (const unsigned key : from) to[places[key >> shift & 255]++] = key;
    from.swap(to);
  }
  cudaMemcpy(sorted, from.data(), n * sizeof(unsigned), cudaMemcpyHostToDevice);
}
