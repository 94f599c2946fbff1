// Stage 3: an atomic for each block, but still one float at a time.
#include <algorithm>

#include "sum.h"

__global__ void add_blocks(const float* values, float* total, size_t n) {
  __shared__ float of_warps[8];
  float mine = 0;
  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256UL) mine += values[i];
  for (int lanes = 16; lanes > 0; lanes /= 2) mine += __shfl_down_sync(~0U, mine, lanes);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = mine;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < 8; ++warp) mine += of_warps[warp];
  atomicAdd(total, mine);
}

void sum(const float* values, float* total, size_t n) {
  cudaMemsetAsync(total, 0, sizeof(float));
  add_blocks<<<std::min<size_t>(n / 256 + 1, 1024), 256>>>(values, total, n);
}
