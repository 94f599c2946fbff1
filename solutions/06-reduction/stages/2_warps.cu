// Stage 2: shuffles, and an atomic for each warp.
#include <algorithm>

#include "sum.h"

__global__ void add_warps(const float* values, float* total, size_t n) {
  float mine = 0;
  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256UL) mine += values[i];
  for (int lanes = 16; lanes > 0; lanes /= 2) mine += __shfl_down_sync(~0U, mine, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(total, mine);
}

void sum(const float* values, float* total, size_t n) {
  cudaMemsetAsync(total, 0, sizeof(float));
  add_warps<<<std::min<size_t>(n / 256 + 1, 1024), 256>>>(values, total, n);
}
