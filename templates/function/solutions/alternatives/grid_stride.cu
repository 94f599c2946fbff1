// A grid of fixed size, whose threads each take many elements.
#include "scale.h"

__global__ void scale_kernel(const float* x, float* y, float factor, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    y[i] = factor * x[i];
  }
}

void scale(const float* x, float* y, float factor, int n) {
  scale_kernel<<<1024, 256>>>(x, y, factor, n);
}
