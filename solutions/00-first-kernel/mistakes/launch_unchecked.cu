// loses: the launch is checked
// Waiting reports a kernel's faults, but not a launch that was refused.
#include "add.h"
#include "cuda_check.h"

__global__ void add_kernel(const float* a, const float* b, float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

void add(const float* a, const float* b, float* c, int n) {
  add_kernel<<<(n + 255) / 256, 256>>>(a, b, c, n);
  CUDA_CHECK(cudaDeviceSynchronize());
}
