// loses: one launch within the budget
// The grid grows with the matrix.
#include "matmul.h"

__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  for (int row = blockIdx.y * 16 + threadIdx.y; row < m; row += gridDim.y * 16) {
    for (int col = blockIdx.x * 16 + threadIdx.x; col < n; col += gridDim.x * 16) {
      float sum = 0;
      for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + col];
      c[row * n + col] = sum;
    }
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k, int max_blocks) {
  const int across = (n + 15) / 16;
  const int down = (m + 15) / 16;
  product<<<dim3(across, down), dim3(16, 16)>>>(a, b, c, m, n, k);
}
