// Patches of 8 x 8, loaded one float at a time: stages 1 and 2.
#pragma once

#include "matmul.h"

template <bool kGuarded>
__global__ void __launch_bounds__(256)
    by_patches(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float left[128][8], right[8][128];
  const int row0 = blockIdx.y * 128, col0 = blockIdx.x * 128;
  const int down = threadIdx.x / 16 * 8, across = threadIdx.x % 16 * 8;
  float patch[8][8] = {};
  for (int k0 = 0; k0 < k; k0 += 8) {
    for (int i = threadIdx.x; i < 128 * 8; i += 256) {
      const bool in_a = !kGuarded || (row0 + i / 8 < m && k0 + i % 8 < k);
      const bool in_b = !kGuarded || (k0 + i / 128 < k && col0 + i % 128 < n);
      left[i / 8][i % 8] = in_a ? a[(row0 + i / 8) * k + k0 + i % 8] : 0;
      right[i / 128][i % 128] = in_b ? b[(k0 + i / 128) * n + col0 + i % 128] : 0;
    }
    __syncthreads();
    for (int i = 0; i < 8; ++i) {
#pragma unroll
      for (int p = 0; p < 64; ++p)
        patch[p / 8][p % 8] += left[down + p / 8][i] * right[i][across + p % 8];
    }
    __syncthreads();
  }
#pragma unroll
  for (int p = 0; p < 64; ++p) {
    const int row = row0 + down + p / 8, col = col0 + across + p % 8;
    if (!kGuarded || (row < m && col < n)) c[row * n + col] = patch[p / 8][p % 8];
  }
}
