// loses: fewer threads than cells
// Each cell's sum starts from the one before it.
#include <algorithm>

#include "matmul.h"

__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  float sum = 0;
  for (int row = blockIdx.y * 16 + threadIdx.y; row < m; row += gridDim.y * 16) {
    for (int col = blockIdx.x * 16 + threadIdx.x; col < n; col += gridDim.x * 16) {
      for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + col];
      c[row * n + col] = sum;
    }
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k, int max_blocks) {
  const int across = std::min((n + 15) / 16, max_blocks);
  const int down = std::min((m + 15) / 16, max_blocks / across);
  product<<<dim3(across, down), dim3(16, 16)>>>(a, b, c, m, n, k);
}
