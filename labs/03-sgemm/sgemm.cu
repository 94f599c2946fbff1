// Lab 03: the matrix product as BLAS defines it. sgemm.h explains each argument.
#include "cuda_check.h"
#include "sgemm.h"

// One thread for each cell of C.
__global__ void sgemm_kernel(bool transpose_a, bool transpose_b, int m, int n, int k, float alpha,
                             const float* a, int lda, const float* b, int ldb, float beta, float* c,
                             int ldc) {
  // INSERT CODE HERE: Find this thread's cell, and multiply its row of op(A) by op(B)'s column.

  // INSERT CODE HERE: Store the cell; from stage 2 on, with alpha and beta.
}

bool is_transposed(char trans) { return trans == 'T' || trans == 't'; }

void sgemm(char transa, char transb, int m, int n, int k, float alpha, const float* a, int lda,
           const float* b, int ldb, float beta, float* c, int ldc) {
  // INSERT CODE HERE: Launch a grid that just covers C, and check the launch.
}
