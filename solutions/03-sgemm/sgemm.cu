// Lab 03: the matrix product as BLAS defines it. sgemm.h explains each argument.
#include "cuda_check.h"
#include "sgemm.h"

// One thread for each cell of C.
__global__ void sgemm_kernel(bool transpose_a, bool transpose_b, int m, int n, int k, float alpha,
                             const float* a, int lda, const float* b, int ldb, float beta, float* c,
                             int ldc) {
  // BEGIN SOLUTION: Find this thread's cell, and multiply its row of op(A) by op(B)'s column.
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m || col >= n) return;

  // Transposing moves nothing. It only swaps which index takes the long step.
  float sum = 0;
  for (int i = 0; i < k; ++i) {
    const float from_a = transpose_a ? a[i * lda + row] : a[row * lda + i];
    const float from_b = transpose_b ? b[col * ldb + i] : b[i * ldb + col];
    sum += from_a * from_b;
  }
  // END SOLUTION

  // BEGIN SOLUTION: Store the cell; from stage 2 on, with alpha and beta.
  float& cell = c[row * ldc + col];
  // An unset cell may hold NaN, and 0 * NaN is NaN.
  cell = beta == 0 ? alpha * sum : alpha * sum + beta * cell;
  // END SOLUTION
}

bool is_transposed(char trans) { return trans == 'T' || trans == 't'; }

void sgemm(char transa, char transb, int m, int n, int k, float alpha, const float* a, int lda,
           const float* b, int ldb, float beta, float* c, int ldc) {
  // BEGIN SOLUTION: Launch a grid that just covers C, and check the launch.
  const dim3 block(32, 8);
  const dim3 grid((n + block.x - 1) / block.x, (m + block.y - 1) / block.y);
  sgemm_kernel<<<grid, block>>>(is_transposed(transa), is_transposed(transb), m, n, k, alpha, a,
                                lda, b, ldb, beta, c, ldc);
  CUDA_CHECK(cudaGetLastError());
  // END SOLUTION
}
