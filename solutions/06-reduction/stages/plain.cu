// An atomic for each value.
#include "sum.h"

__global__ void add_each(const float* values, float* total, size_t n) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(total, values[i]);
}

void sum(const float* values, float* total, size_t n) {
  cudaMemsetAsync(total, 0, sizeof(float));
  add_each<<<n / 512 + 1, 512>>>(values, total, n);
}
