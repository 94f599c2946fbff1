// The answer to lab 05, handed in again.
#include "matmul.h"

__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float of_a[16][16], of_b[16][16];
  const int row = blockIdx.y * 16 + threadIdx.y, col = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int x = threadIdx.x, y = threadIdx.y; x - threadIdx.x < k; x += 16, y += 16) {
    of_a[threadIdx.y][threadIdx.x] = row < m && x < k ? a[row * k + x] : 0;
    of_b[threadIdx.y][threadIdx.x] = y < k && col < n ? b[y * n + col] : 0;
    __syncthreads();
    for (int i = 0; i < 16; ++i) sum += of_a[threadIdx.y][i] * of_b[i][threadIdx.x];
    __syncthreads();
  }
  if (row < m && col < n) c[row * n + col] = sum;
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  product<<<dim3((n + 15) / 16, (m + 15) / 16), dim3(16, 16)>>>(a, b, c, m, n, k);
}
