// loses: whole blocks; finding: uninitialized
// The atomics add to whatever *total held.
#include "sum.h"

__global__ void add_up(const float* values, float* total, size_t n) {
  float sum = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    sum += values[i];
  }
  for (int mask = 1; mask < 32; mask *= 2) sum += __shfl_xor_sync(0xffffffff, sum, mask);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

void sum(const float* values, float* total, size_t n) {
  const int blocks = n < 100000 ? 8 : 1024;
  add_up<<<blocks, 256>>>(values, total, n);
}
