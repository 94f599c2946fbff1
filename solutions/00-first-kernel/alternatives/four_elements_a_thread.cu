// Each block takes four times its size in elements, and the error is checked without the macro.
#include <cstdio>

#include "add.h"

constexpr int kThreads = 128;
constexpr int kElementsPerBlock = 4 * kThreads;

__global__ void add_kernel(const float* __restrict__ a, const float* __restrict__ b,
                           float* __restrict__ c, int n) {
  for (int offset = 0; offset < kElementsPerBlock; offset += kThreads) {
    const int i = blockIdx.x * kElementsPerBlock + offset + threadIdx.x;
    if (i < n) c[i] = a[i] + b[i];
  }
}

void add(const float* a, const float* b, float* c, int n) {
  add_kernel<<<n / kElementsPerBlock + 1, kThreads>>>(a, b, c, n);
  const cudaError_t status = cudaPeekAtLastError();
  if (status != cudaSuccess) std::fprintf(stderr, "add: %s\n", cudaGetErrorString(status));
}
