// loses: an even load, speed
// Each thread takes one cell, and all that is left over falls to the last block.
#include "matmul.h"

__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  const int first = blockIdx.x * blockDim.x + threadIdx.x;
  const int end = blockIdx.x == gridDim.x - 1 ? m * n : min(first + 1, m * n);
  for (int cell = first; cell < end; cell += blockDim.x) {
    float sum = 0;
    for (int i = 0; i < k; ++i) sum += a[cell / n * k + i] * b[i * n + cell % n];
    c[cell] = sum;
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k, int max_blocks) {
  product<<<max_blocks, 256>>>(a, b, c, m, n, k);
}
