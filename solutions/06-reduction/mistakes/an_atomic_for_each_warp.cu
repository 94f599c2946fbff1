// loses: few atomics, speed
// One value for each thread leaves an atomic for every 32 values, all on one address.
#include "sum.h"

__global__ void add_up(const float* values, float* total, size_t n) {
  float sum = 0;
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) sum = values[i];
  for (int mask = 1; mask < 32; mask *= 2) sum += __shfl_xor_sync(0xffffffff, sum, mask);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

void sum(const float* values, float* total, size_t n) {
  cudaMemset(total, 0, sizeof(float));
  add_up<<<n / 256 + 1, 256>>>(values, total, n);
}
