// loses: whole blocks; finding: bad-launch
// A block holds at most 1024 threads, and nobody asks why nothing happened.
#include "add.h"

__global__ void add_kernel(const float* a, const float* b, float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

void add(const float* a, const float* b, float* c, int n) { add_kernel<<<1, n>>>(a, b, c, n); }
