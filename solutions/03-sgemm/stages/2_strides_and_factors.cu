// Stage 2: everything but the transposes.
#include "sgemm.h"

__global__ void product(int m, int n, int k, float alpha, const float* a, int lda, const float* b,
                        int ldb, float beta, float* c, int ldc) {
  const int y = blockIdx.y * 8 + threadIdx.y, x = blockIdx.x * 32 + threadIdx.x;
  if (y >= m || x >= n) return;
  float result = 0;
  for (int i = 0; i < k; ++i) result += a[y * lda + i] * b[i * ldb + x];
  result *= alpha;
  if (beta != 0) result += beta * c[y * ldc + x];
  c[y * ldc + x] = result;
}

void sgemm(char /*transa*/, char /*transb*/, int m, int n, int k, float alpha, const float* a,
           int lda, const float* b, int ldb, float beta, float* c, int ldc) {
  const dim3 grid((n + 31) / 32, (m + 7) / 8);
  product<<<grid, dim3(32, 8)>>>(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}
