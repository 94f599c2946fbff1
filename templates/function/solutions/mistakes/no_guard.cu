// loses: any size; finding: out-of-bounds
#include "scale.h"

__global__ void scale_kernel(const float* x, float* y, float factor) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = factor * x[i];
}

void scale(const float* x, float* y, float factor, int n) {
  scale_kernel<<<(n + 255) / 256, 256>>>(x, y, factor);
}
