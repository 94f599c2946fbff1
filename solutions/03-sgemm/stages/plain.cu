// Every argument is obeyed, but the grid is four times too large, and a warp walks down a column.
#include "sgemm.h"

// Cell (row, col) of op(matrix) is at row * down + col * across.
struct Operand {
  const float* cells;
  int down, across;
};

__global__ void product(Operand a, Operand b, int m, int n, int k, float alpha, float beta,
                        float* c, int ldc) {
  const int row = blockIdx.x * 32 + threadIdx.x, col = blockIdx.y * 8 + threadIdx.y;
  if (row >= m || col >= n) return;
  float dot = 0;
  for (int i = 0; i < k; ++i) {
    dot += a.cells[row * a.down + i * a.across] * b.cells[i * b.down + col * b.across];
  }
  c[row * ldc + col] = alpha * dot + (beta == 0 ? 0 : beta * c[row * ldc + col]);
}

Operand operand(char trans, const float* cells, int ld) {
  return trans == 'N' || trans == 'n' ? Operand{cells, ld, 1} : Operand{cells, 1, ld};
}

void sgemm(char transa, char transb, int m, int n, int k, float alpha, const float* a, int lda,
           const float* b, int ldb, float beta, float* c, int ldc) {
  product<<<dim3(m / 16 + 1, n / 4 + 1), dim3(32, 8)>>>(
      operand(transa, a, lda), operand(transb, b, ldb), m, n, k, alpha, beta, c, ldc);
}
