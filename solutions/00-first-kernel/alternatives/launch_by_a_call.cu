// Launches through the runtime's function, which returns the error that <<< >>> leaves to be
// fetched.
#include "add.h"
#include "cuda_check.h"

constexpr int kBlock = 256;

__global__ void add_elements(const float* a, const float* b, float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

void add(const float* a, const float* b, float* c, int n) {
  // NOLINTNEXTLINE(bugprone-multi-level-implicit-pointer-conversion): the call takes them so
  void* arguments[] = {&a, &b, &c, &n};
  CUDA_CHECK(cudaLaunchKernel(add_elements, (n + kBlock - 1) / kBlock, kBlock, arguments));
}
