// Stage 1: tiles, for sizes that are multiples of them.
#include "matmul.h"

constexpr int kTile = 32;

__global__ void product(const float* a, const float* b, float* c, int /*m*/, int n, int k) {
  __shared__ float as[kTile][kTile], bs[kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * kTile + y, col = blockIdx.x * kTile + x;
  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    as[y][x] = a[row * k + first + x];
    bs[y][x] = b[(first + y) * n + col];
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += as[y][i] * bs[i][x];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  const dim3 grid(n / kTile, m / kTile);
  product<<<grid, dim3(kTile, kTile)>>>(a, b, c, m, n, k);
}
