// loses: any size; says: never written
// The division has dropped the remainder before ceil sees it.
#include <algorithm>
#include <cmath>

#include "add.h"
#include "cuda_check.h"

__global__ void add_kernel(const float* a, const float* b, float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

void add(const float* a, const float* b, float* c, int n) {
  add_kernel<<<std::max(1, int(std::ceil(n / 256))), 256>>>(a, b, c, n);
  CUDA_CHECK(cudaGetLastError());
}
