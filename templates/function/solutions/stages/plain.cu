// Right, but each thread takes a run of 8 elements, so a warp's accesses lie apart.
#include "scale.h"

__global__ void scale_runs(const float* x, float* y, float factor, int n) {
  const int first = 8 * (blockIdx.x * blockDim.x + threadIdx.x);
  for (int i = first; i < min(first + 8, n); ++i) y[i] = factor * x[i];
}

void scale(const float* x, float* y, float factor, int n) {
  scale_runs<<<n / (8 * 256) + 1, 256>>>(x, y, factor, n);
}
