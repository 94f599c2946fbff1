// As accurate as FP32, because it is FP32: patches of 4 x 4, and no tensor core.
#include "matmul.h"

__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  const int top = 4 * (blockIdx.y * 8 + threadIdx.y), left = blockIdx.x * 128 + threadIdx.x;
  if (top >= m || left >= n) return;
  float sums[16] = {};
  for (int i = 0; i < k; ++i) {
    for (int p = 0; p < 16; ++p) {
      sums[p] += a[min(top + p / 4, m - 1) * k + i] * b[i * n + min(left + p % 4 * 32, n - 1)];
    }
  }
  for (int p = 0; p < 16; ++p) {
    const int row = top + p / 4, col = left + p % 4 * 32;
    if (row < m && col < n) c[row * n + col] = sums[p];
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  product<<<dim3((n + 127) / 128, (m + 31) / 32), dim3(32, 8)>>>(a, b, c, m, n, k);
}
