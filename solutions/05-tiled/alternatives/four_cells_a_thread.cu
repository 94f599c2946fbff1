// 1D blocks, dynamic shared memory cut in two, B's tile transposed and padded, four cells a thread.
#include "cuda_check.h"
#include "matmul.h"

constexpr int kTile = 32;
constexpr int kCells = 4;
constexpr int kRowsAtOnce = kTile / kCells;
constexpr int kPaddedTile = kTile + 1;

__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  extern __shared__ float tiles[];
  float* as = tiles;
  float* bs = tiles + kTile * kTile;
  const int x = threadIdx.x % kTile, y = threadIdx.x / kTile;
  const int top = blockIdx.y * kTile, col = blockIdx.x * kTile + x;

  float sums[kCells] = {};
  for (int first = 0; first < k; first += kTile) {
    for (int cell = 0; cell < kCells; ++cell) {
      const int r = y + cell * kRowsAtOnce;
      // Past an edge, read the nearest value that exists; a factor of 0 cancels it.
      as[r * kTile + x] = a[min(top + r, m - 1) * k + min(first + x, k - 1)] * (first + x < k);
      bs[x * kPaddedTile + r] = b[min(first + r, k - 1) * n + min(col, n - 1)];
    }
    __syncthreads();
    for (int i = 0; i < kTile; ++i) {
      for (int cell = 0; cell < kCells; ++cell) {
        sums[cell] += as[(y + cell * kRowsAtOnce) * kTile + i] * bs[x * kPaddedTile + i];
      }
    }
    __syncthreads();
  }
  for (int cell = 0; cell < kCells; ++cell) {
    const int row = top + y + cell * kRowsAtOnce;
    if (row < m && col < n) c[row * n + col] = sums[cell];
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  const dim3 grid(n / kTile + 1, m / kTile + 1);
  const size_t shared_bytes = sizeof(float) * kTile * (kTile + kPaddedTile);
  product<<<grid, kTile * kRowsAtOnce, shared_bytes>>>(a, b, c, m, n, k);
  CUDA_CHECK(cudaGetLastError());
}
