// Small tiles in two buffers that take turns, so that one barrier a step is enough.
#include "cuda_check.h"
#include "matmul.h"

constexpr int kTile = 16;

__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float as[2][kTile][kTile], bs[2][kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * kTile + y, col = blockIdx.x * kTile + x;
  float sum = 0;
  for (int first = 0, turn = 0; first < k; first += kTile, turn ^= 1) {
    as[turn][y][x] = row < m && first + x < k ? a[row * k + first + x] : 0;
    bs[turn][y][x] = first + y < k && col < n ? b[(first + y) * n + col] : 0;
    // This buffer was last read two steps ago, and the previous step's barrier lies in between.
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += as[turn][y][i] * bs[turn][i][x];
  }
  if (row < m && col < n) c[row * n + col] = sum;
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  const dim3 grid((n + kTile - 1) / kTile, (m + kTile - 1) / kTile);
  product<<<grid, dim3(kTile, kTile)>>>(a, b, c, m, n, k);
  CUDA_CHECK(cudaPeekAtLastError());
}
