// loses: one tile; says: not stable
// A counter gives each key a place of its own, but in whatever order the threads arrive. Here the
// warps take turns, and that is not enough: the lanes of one warp are served in any order too.
#include "sort.h"

__global__ void sort_tile(const unsigned* in, unsigned* out, int n) {
  __shared__ unsigned places[256];
  const int t = threadIdx.x;
  places[t] = 0;
  for (int i = 0; i < n; ++i) places[t] += in[i] % 256 < t;
  for (int warp = 0; warp < 8; ++warp) {
    __syncthreads();
    if (t < n && t / 32 == warp) out[atomicAdd(&places[in[t] % 256], 1)] = in[t];
  }
}

void radix_sort(const unsigned* keys, unsigned* sorted, int n, int, void*) {
  sort_tile<<<1, 256>>>(keys, sorted, n);
}
