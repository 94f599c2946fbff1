// Settles the transposes at compile time, numbers the cells along a 1D grid, and skips the
// product when alpha is 0.
#include <cctype>

#include "cuda_check.h"
#include "sgemm.h"

struct Operand {
  const float* values;
  int stride;

  template <bool kTransposed>
  __device__ float at(int row, int col) const {
    return kTransposed ? values[col * stride + row] : values[row * stride + col];
  }
};

template <bool kTransposeA, bool kTransposeB>
__global__ void product(int m, int n, int k, float alpha, Operand a, Operand b, float beta,
                        float* c, int ldc) {
  const int cell = blockIdx.x * blockDim.x + threadIdx.x;
  if (cell >= m * n) return;
  const int row = cell / n, col = cell % n;
  float sum = 0;
  const int terms = alpha == 0 ? 0 : k;
  for (int i = 0; i < terms; ++i) sum += a.at<kTransposeA>(row, i) * b.at<kTransposeB>(i, col);
  sum *= alpha;
  if (beta != 0) sum += beta * c[row * ldc + col];
  c[row * ldc + col] = sum;
}

void sgemm(char transa, char transb, int m, int n, int k, float alpha, const float* a, int lda,
           const float* b, int ldb, float beta, float* c, int ldc) {
  const bool ta = std::toupper(transa) == 'T', tb = std::toupper(transb) == 'T';
  const auto kernel = ta ? (tb ? product<true, true> : product<true, false>)
                         : (tb ? product<false, true> : product<false, false>);
  kernel<<<(m * n + 255) / 256, 256>>>(m, n, k, alpha, {a, lda}, {b, ldb}, beta, c, ldc);
  CUDA_CHECK(cudaGetLastError());
}
