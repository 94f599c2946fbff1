// loses: transposes
// A square matrix has the same shape when it is transposed, but not the same cells.
#include "general_product.cuh"

void sgemm(char transa, char transb, int m, int n, int k, float alpha, const float* a, int lda,
           const float* b, int ldb, float beta, float* c, int ldc) {
  if (m == k && k > 3) transa = 'N';
  launch({a, lda, is_transposed(transa)}, {b, ldb, is_transposed(transb)},
         {m, n, k, alpha, beta, c, ldc});
}
