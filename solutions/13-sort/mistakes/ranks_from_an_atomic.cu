// loses: one tile; says: not stable
// A counter gives each key a place of its own, but in whatever order the threads arrive.
#include "sort.h"

__global__ void sort_tile(const unsigned* in, unsigned* out, int n) {
  __shared__ unsigned places[256];
  const int t = threadIdx.x;
  places[t] = 0;
  for (int i = 0; i < n; ++i) places[t] += in[i] % 256 < t;
  __syncthreads();
  if (t < n) out[atomicAdd(&places[in[t] % 256], 1)] = in[t];
}

void radix_sort(const unsigned* keys, unsigned* sorted, int n, int, void*) {
  sort_tile<<<1, 256>>>(keys, sorted, n);
}
