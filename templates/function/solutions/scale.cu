#include "cuda_check.h"
#include "scale.h"

constexpr int kBlock = 256;

__global__ void scale_kernel(const float* x, float* y, float factor, int n) {
  // BEGIN SOLUTION: multiply this thread's element, if it has one.
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = factor * x[i];
  // END SOLUTION
}

void scale(const float* x, float* y, float factor, int n) {
  // BEGIN SOLUTION: launch enough blocks of kBlock threads to cover n elements.
  scale_kernel<<<(n + kBlock - 1) / kBlock, kBlock>>>(x, y, factor, n);
  // END SOLUTION
  CUDA_CHECK(cudaGetLastError());
}
