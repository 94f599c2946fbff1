// loses: whole blocks; finding: race
// The last five steps of the tree trust a warp to run in step, as older books do.
#include "sum.h"

__global__ void add_up(const float* values, float* total, size_t n) {
  float sum = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    sum += values[i];
  }
  __shared__ volatile float sums[256];
  const int t = threadIdx.x;
  sums[t] = sum;
  for (int half = 128; half > 0; half /= 2) {
    if (half >= 32) __syncthreads();
    if (t < half) sums[t] = sums[t] + sums[t + half];
  }
  if (t == 0) atomicAdd(total, sums[0]);
}

void sum(const float* values, float* total, size_t n) {
  cudaMemset(total, 0, sizeof(float));
  const int blocks = n < 100000 ? 8 : 1024;
  add_up<<<blocks, 256>>>(values, total, n);
}
