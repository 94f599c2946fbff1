// loses: transposes
// One of the four cases forgets a leading dimension.
#include "general_product.cuh"

void sgemm(char transa, char transb, int m, int n, int k, float alpha, const float* a, int lda,
           const float* b, int ldb, float beta, float* c, int ldc) {
  if (!is_transposed(transa) && is_transposed(transb)) lda = k;
  launch({a, lda, is_transposed(transa)}, {b, ldb, is_transposed(transb)},
         {m, n, k, alpha, beta, c, ldc});
}
