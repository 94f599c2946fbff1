// No tiles: each thread fetches all that its own cell needs.
#include "matmul.h"

__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  const int cell = blockIdx.x * blockDim.x + threadIdx.x;
  if (cell >= m * n) return;
  const float* row = a + cell / n * k;
  const float* column = b + cell % n;
  float dot = 0;
  for (int i = 0; i < k; ++i) dot += row[i] * column[i * n];
  c[cell] = dot;
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  product<<<(m * n + 255) / 256, 256>>>(a, b, c, m, n, k);
}
