// loses: strides and factors
// The short cut for a factor of 1 is taken for -1 too.
#include "general_product.cuh"

void sgemm(char transa, char transb, int m, int n, int k, float alpha, const float* a, int lda,
           const float* b, int ldb, float beta, float* c, int ldc) {
  if (fabsf(alpha) == 1) alpha = 1;
  launch({a, lda, is_transposed(transa)}, {b, ldb, is_transposed(transb)},
         {m, n, k, alpha, beta, c, ldc});
}
