// loses: each value is read once
// Each thread adds a run of neighbouring values, so a warp's loads lie far apart.
#include "sum.h"

__global__ void add_up(const float* values, float* total, size_t n) {
  float sum = 0;
  const size_t run = n / (gridDim.x * blockDim.x) + 1;
  const size_t first = (blockIdx.x * blockDim.x + threadIdx.x) * run;
  for (size_t i = first; i < first + run && i < n; ++i) sum += values[i];
  for (int mask = 1; mask < 32; mask *= 2) sum += __shfl_xor_sync(0xffffffff, sum, mask);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

void sum(const float* values, float* total, size_t n) {
  cudaMemset(total, 0, sizeof(float));
  const int blocks = n < 100000 ? 8 : 1024;
  add_up<<<blocks, 256>>>(values, total, n);
}
