// Stage 1: an atomic for each thread.
#include <algorithm>

#include "sum.h"

__global__ void add_shares(const float* values, float* total, size_t n) {
  float share = 0;
  for (size_t i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256UL) share += values[i];
  atomicAdd(total, share);
}

void sum(const float* values, float* total, size_t n) {
  cudaMemsetAsync(total, 0, sizeof(float));
  add_shares<<<std::min<size_t>(n / 256 + 1, 1024), 256>>>(values, total, n);
}
