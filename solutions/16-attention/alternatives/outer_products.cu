// Two products in the style of lab 07: Q and K are transposed in shared memory, and each thread
// adds up outer products in a patch of 8 x 4. Exponentials are to base 2.
#include <cmath>

#include "attention.h"

constexpr int kSide = 64, kThreads = 128;

// All are [term][line]. The weights take the place of the keys.
struct Tiles {
  float q[kSide][kSide], k[kSide][kSide], v[kSide][kSide];
};

__device__ float4 quad_of(const float* rows, int row, int column, int rows_left) {
  return row < rows_left ? reinterpret_cast<const float4&>(rows[row * kHeadSize + column])
                         : float4{};
}

__device__ void fill_transposed(float (&tile)[kSide][kSide], const float* rows, int rows_left) {
  const int row = threadIdx.x % kSide;
  for (int i = 0, column = threadIdx.x / kSide * 32; i < 8; ++i, column += 4) {
    const auto [x, y, z, w] = quad_of(rows, row, column, rows_left);
    tile[column][row] = x, tile[column + 1][row] = y;
    tile[column + 2][row] = z, tile[column + 3][row] = w;
  }
}

// The left tile's quads may be swizzled by the term, which spares its stores their bank conflicts.
template <bool kSwizzled>
__device__ void add_product(float (&patch)[8][4], const float (&left)[kSide][kSide],
                            const float (&right)[kSide][kSide], int top, int column) {
#pragma unroll 8
  for (int term = 0; term < kSide; ++term) {
    alignas(16) float x[8], y[4];
    for (int i = 0; i < 8; i += 4) {
      const int row = (top + i) ^ (kSwizzled ? term / 4 * 4 : 0);
      reinterpret_cast<float4&>(x[i]) = reinterpret_cast<const float4&>(left[term][row]);
    }
    reinterpret_cast<float4&>(y) = reinterpret_cast<const float4&>(right[term][column]);
    for (int i = 0; i < 32; ++i) patch[i / 4][i % 4] += x[i / 4] * y[i % 4];
  }
}

__global__ void __launch_bounds__(kThreads)
    attend(const float* q, const float* k, const float* v, float* out, int m, int n) {
  __shared__ alignas(16) Tiles tiles;
  const int top = threadIdx.x / 16 * 8, column = threadIdx.x % 16 * 4;
  const int first_row = blockIdx.x * kSide, start = (blockIdx.y * m + first_row) * kHeadSize;
  fill_transposed(tiles.q, q + start, m - first_row);
  float sums[8][4] = {}, total[8] = {}, largest[8];
  for (float& most : largest) most = -1e30f;

  for (int first = 0; first < n; first += kSide) {
    const int from = (blockIdx.y * n + first) * kHeadSize;
    fill_transposed(tiles.k, k + from, n - first);
    for (int i = 0, key = threadIdx.x / 16; i < 8; ++i, key += 8) {
      reinterpret_cast<float4&>(tiles.v[key][column]) = quad_of(v + from, key, column, n - first);
    }
    __syncthreads();
    float patch[8][4] = {};
    add_product<false>(patch, tiles.q, tiles.k, top, column);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      float most = largest[i];
      for (int j = 0; j < 4; ++j) {
        patch[i][j] = first + column + j < n ? patch[i][j] * float(M_LOG2E / 8) : -1e30f;
        most = fmaxf(most, patch[i][j]);
      }
      for (int d = 8; d > 0; d /= 2) most = fmaxf(most, __shfl_xor_sync(~0u, most, d));
      const float shrink = exp2f(largest[i] - most);
      largest[i] = most;
      total[i] *= shrink;
      for (int j = 0; j < 4; ++j) {
        sums[i][j] *= shrink;
        total[i] += patch[i][j] = exp2f(patch[i][j] - most);
      }
    }
    __syncthreads();
    for (int j = 0; j < 4; ++j) {
      for (int i = 0; i < 8; i += 4) {
        reinterpret_cast<float4&>(tiles.k[column + j][(top + i) ^ column]) = {
            patch[i][j], patch[i + 1][j], patch[i + 2][j], patch[i + 3][j]};
      }
    }
    __syncthreads();
    add_product<true>(sums, tiles.k, tiles.v, top, column);
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    for (int d = 8; d > 0; d /= 2) total[i] += __shfl_xor_sync(~0u, total[i], d);
    for (int j = 0; j < 4 && first_row + top + i < m; ++j) {
      out[start + (top + i) * kHeadSize + column + j] = sums[i][j] / total[i];
    }
  }
}

void attention(const float* q, const float* k, const float* v, float* out, int heads, int m,
               int n) {
  attend<<<dim3((m + kSide - 1) / kSide, heads), kThreads>>>(q, k, v, out, m, n);
}
