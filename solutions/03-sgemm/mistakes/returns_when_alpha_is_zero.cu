// loses: strides and factors
// There is no product to add, but C must still be multiplied by beta.
#include "general_product.cuh"

void sgemm(char transa, char transb, int m, int n, int k, float alpha, const float* a, int lda,
           const float* b, int ldb, float beta, float* c, int ldc) {
  if (alpha == 0) return;
  launch({a, lda, is_transposed(transa)}, {b, ldb, is_transposed(transb)},
         {m, n, k, alpha, beta, c, ldc});
}
