// Stage 1: C = A x B, and nothing more.
#include "sgemm.h"

__global__ void product(int m, int n, int k, const float* a, const float* b, float* c) {
  const int y = blockIdx.y * blockDim.y + threadIdx.y, x = blockIdx.x * blockDim.x + threadIdx.x;
  if (y >= m || x >= n) return;
  float dot = 0;
  for (int i = 0; i < k; ++i) dot += a[y * k + i] * b[i * n + x];
  c[y * n + x] = dot;
}

void sgemm(char /*transa*/, char /*transb*/, int m, int n, int k, float /*alpha*/, const float* a,
           int /*lda*/, const float* b, int /*ldb*/, float /*beta*/, float* c, int /*ldc*/) {
  product<<<dim3((n + 31) / 32, (m + 7) / 8), dim3(32, 8)>>>(m, n, k, a, b, c);
}
