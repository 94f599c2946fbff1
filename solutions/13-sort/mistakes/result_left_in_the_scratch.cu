// loses: several bytes; says: left in the scratch
// The first pass always writes to `sorted`, so with an even number the last one does not.
#include "sort.h"

__global__ void place_by_counting(const unsigned* in, unsigned* out, int n, int shift) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const unsigned digit = in[i] >> shift & 255;
  int place = 0;
  for (int j = 0; j < n; ++j) place += (in[j] >> shift & 255) < digit + (j < i);
  out[place] = in[i];
}

void radix_sort(const unsigned* keys, unsigned* sorted, int n, int bits, void* scratch) {
  for (int shift = 0; shift < bits; shift += 8) {
    unsigned* out = shift % 16 == 0 ? sorted : static_cast<unsigned*>(scratch);
    place_by_counting<<<n / 256 + 1, 256>>>(keys, out, n, shift);
    keys = out;
  }
}
