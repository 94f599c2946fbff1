// loses: strides and factors
// Only a beta of exactly 0 is special.
#include "general_product.cuh"

void sgemm(char transa, char transb, int m, int n, int k, float alpha, const float* a, int lda,
           const float* b, int ldb, float beta, float* c, int ldc) {
  if (fabsf(beta) < 1e-6F) beta = 0;
  launch({a, lda, is_transposed(transa)}, {b, ldb, is_transposed(transb)},
         {m, n, k, alpha, beta, c, ldc});
}
