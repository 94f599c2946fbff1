// loses: any size; finding: uninitialized
// Threads outside C leave, and nobody fills their part of the tiles.
#include "matmul.h"

constexpr int kTile = 32;

__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float as[kTile][kTile], bs[kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * kTile + y, col = blockIdx.x * kTile + x;
  if (row >= m || col >= n) return;
  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    as[y][x] = first + x < k ? a[row * k + first + x] : 0;
    bs[y][x] = first + y < k ? b[(first + y) * n + col] : 0;
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += as[y][i] * bs[i][x];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  const dim3 grid((n + kTile - 1) / kTile, (m + kTile - 1) / kTile);
  product<<<grid, dim3(kTile, kTile)>>>(a, b, c, m, n, k);
}
