// loses: fewer threads than cells
// A float holds whole numbers only up to 2^24, so the last rows of a large C are misplaced.
#include "matmul.h"

__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  for (int at = blockIdx.x * 256 + threadIdx.x; at < m * n; at += gridDim.x * 256) {
    const int row = floorf(static_cast<float>(at) / n);
    float dot = 0;
    for (int i = 0; i < k; ++i) dot += a[row * k + i] * b[i * n + at % n];
    c[at] = dot;
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k, int max_blocks) {
  product<<<max_blocks, 256>>>(a, b, c, m, n, k);
}
