// The CPU's loop, run by one thread of the GPU.
#include "add.h"
#include "cuda_check.h"

__global__ void add_all(const float* a, const float* b, float* c, int n) {
  for (int i = 0; i < n; ++i) c[i] = a[i] + b[i];
}

void add(const float* a, const float* b, float* c, int n) {
  add_all<<<1, 1>>>(a, b, c, n);
  CUDA_CHECK(cudaGetLastError());
}
