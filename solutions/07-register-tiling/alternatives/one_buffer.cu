// Patches of 8 x 8 and one pair of tiles, with the next quads waiting in registers. Each load
// checks its own address, so one kernel serves every size.
#include <cstdint>

#include "matmul.h"

constexpr int kTile = 128;
constexpr int kDepth = 8;

// Cells (row, col) to (row, col + 3) of a matrix, with zeros past its edges.
__device__ float4 load4(const float* matrix, int rows, int cols, int row, int col) {
  const float* from = matrix + row * cols + col;
  if (row >= rows) return {};
  if (col + 3 < cols && reinterpret_cast<uintptr_t>(from) % 16 == 0) {
    return *reinterpret_cast<const float4*>(from);
  }
  return {col < cols ? from[0] : 0, col + 1 < cols ? from[1] : 0, col + 2 < cols ? from[2] : 0,
          col + 3 < cols ? from[3] : 0};
}

// Where the i-th of a thread's 8 rows or columns lies in the tile.
__device__ int spread(int thread, int i) { return i / 4 * 64 + thread * 4 + i % 4; }

__global__ void __launch_bounds__(256, 2)
    product(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ alignas(16) float as[kDepth][kTile + 4], bs[kDepth][kTile];
  const int t = threadIdx.x, x = t % 16, y = t / 16;
  const int top = blockIdx.y * kTile, left = blockIdx.x * kTile;
  float sums[8][8] = {};
  float4 of_a = load4(a, m, k, top + t / 2, t % 2 * 4);
  float4 of_b = load4(b, k, n, t / 32, left + t % 32 * 4);
  for (int first = 0; first < k; first += kDepth) {
    const float terms[] = {of_a.x, of_a.y, of_a.z, of_a.w};
    for (int i = 0; i < 4; ++i) as[t % 2 * 4 + i][t / 2] = terms[i];
    reinterpret_cast<float4&>(bs[t / 32][t % 32 * 4]) = of_b;
    __syncthreads();
    of_a = load4(a, m, k, top + t / 2, first + kDepth + t % 2 * 4);
    of_b = load4(b, k, n, first + kDepth + t / 32, left + t % 32 * 4);
#pragma unroll
    for (int term = 0; term < kDepth; ++term) {
      for (int i = 0; i < 8; ++i) {
        for (int j = 0; j < 8; ++j) sums[i][j] += as[term][spread(y, i)] * bs[term][spread(x, j)];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int cell = 0; cell < 64; ++cell) {
    const int row = top + spread(y, cell / 8), col = left + spread(x, cell % 8);
    if (row < m && col < n) c[row * n + col] = sums[cell / 8][cell % 8];
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  product<<<dim3((n + kTile - 1) / kTile, (m + kTile - 1) / kTile), 256>>>(a, b, c, m, n, k);
}
