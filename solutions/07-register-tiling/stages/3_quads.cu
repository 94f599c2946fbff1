// Stage 3: 16-byte loads, for which A's tile is transposed.
#include <cstdint>

#include "matmul.h"

constexpr int kTile = 128;  // a block computes kTile x kTile cells of C,
constexpr int kDepth = 8;   // and takes kDepth terms of their sums at a step
constexpr int kPatch = 8;
constexpr int kAcross = kTile / kPatch;
constexpr int kThreads = kAcross * kAcross;

// Cells (row, col) to (row, col + 3) of a matrix, with zeros past its edges. When kAligned, each
// row is whole quads at multiples of 16 bytes.
template <bool kAligned>
__device__ float4 load_quad(const float* matrix, int rows, int cols, int row, int col) {
  if (row >= rows || col >= cols) return {};
  const float* from = matrix + row * cols + col;
  if (kAligned) return *reinterpret_cast<const float4*>(from);
  return {from[0], col + 1 < cols ? from[1] : 0, col + 2 < cols ? from[2] : 0,
          col + 3 < cols ? from[3] : 0};
}

// Where the i-th of a thread's rows or columns lies in the tile.
__device__ int place(int thread, int i) { return thread * kPatch + i; }

template <bool kAligned>
__global__ void __launch_bounds__(kThreads, 2)
    matmul_kernel(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ alignas(16) float a_tile[kDepth][kTile], b_tile[kDepth][kTile];
  const int top = blockIdx.y * kTile, left = blockIdx.x * kTile;
  const int y = threadIdx.x / kAcross, x = threadIdx.x % kAcross;
  // A tile has as many quads as the block has threads.
  const int a_row = 4 * threadIdx.x / kDepth, a_col = 4 * threadIdx.x % kDepth;
  const int b_row = 4 * threadIdx.x / kTile, b_col = 4 * threadIdx.x % kTile;
  float sums[kPatch][kPatch] = {};
  for (int first = 0; first < k; first += kDepth) {
    const float4 of_a = load_quad<kAligned>(a, m, k, top + a_row, first + a_col);
    const float4 of_b = load_quad<kAligned>(b, k, n, first + b_row, left + b_col);
    a_tile[a_col][a_row] = of_a.x;
    a_tile[a_col + 1][a_row] = of_a.y;
    a_tile[a_col + 2][a_row] = of_a.z;
    a_tile[a_col + 3][a_row] = of_a.w;
    reinterpret_cast<float4&>(b_tile[b_row][b_col]) = of_b;
    __syncthreads();
    for (int term = 0; term < kDepth; ++term) {
      for (int i = 0; i < kPatch; ++i) {
        for (int j = 0; j < kPatch; ++j) {
          sums[i][j] += a_tile[term][place(y, i)] * b_tile[term][place(x, j)];
        }
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < kPatch; ++i) {
    for (int j = 0; j < kPatch; ++j) {
      const int row = top + place(y, i), col = left + place(x, j);
      if (row < m && col < n) c[row * n + col] = sums[i][j];
    }
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  const dim3 grid((n + kTile - 1) / kTile, (m + kTile - 1) / kTile);
  const uintptr_t addresses = reinterpret_cast<uintptr_t>(a) | reinterpret_cast<uintptr_t>(b);
  const bool aligned = addresses % 16 == 0 && n % 4 == 0 && k % 4 == 0;
  (aligned ? matmul_kernel<true> : matmul_kernel<false>)<<<grid, kThreads>>>(a, b, c, m, n, k);
}
