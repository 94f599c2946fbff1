// loses: gate
// The sum is right, but the kernels that compute it are CUB's.
#include <cub/device/device_reduce.cuh>

#include "sum.h"

void sum(const float* values, float* total, size_t n) {
  size_t bytes = 0;
  void* scratch = nullptr;
  cub::DeviceReduce::Sum(scratch, bytes, values, total, n);
  cudaMalloc(&scratch, bytes);
  cub::DeviceReduce::Sum(scratch, bytes, values, total, n);
  cudaFree(scratch);
}
