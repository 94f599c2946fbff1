// loses: a grid that fits, speed
// Each warp runs with 31 of its 32 lanes empty.
#include "add.h"
#include "cuda_check.h"

__global__ void add_kernel(const float* a, const float* b, float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

void add(const float* a, const float* b, float* c, int n) {
  add_kernel<<<n, 1>>>(a, b, c, n);
  CUDA_CHECK(cudaGetLastError());
}
