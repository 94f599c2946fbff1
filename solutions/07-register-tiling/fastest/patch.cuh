// A thread's patch of C: where it lies, how it grows, and how it is stored.
#pragma once

#include "tiles.cuh"

// A patch is 4 x 4 squares spread over the tile, so neighbouring threads read neighbouring quads
// and no two want the same bank. Lanes come in pairs that read the same quad of B.
template <typename T>
__device__ int patch_row(int i) {
  const int y = threadIdx.x / (2 * T::kThreadsAcross) * 2 + threadIdx.x % 2;
  return (i / 4 * T::kThreadsDown + y) * 4 + i % 4;
}
template <typename T>
__device__ int patch_col(int j) {
  const int x = threadIdx.x / 2 % T::kThreadsAcross;
  return (j / 4 * T::kThreadsAcross + x) * 4 + j % 4;
}

__device__ void copy_quad(float& to, const float& from) {
  reinterpret_cast<float4&>(to) = reinterpret_cast<const float4&>(from);
}

// What one term of the sum brings to a patch: a piece of a column of A, and of a row of B.
template <typename T>
struct alignas(16) Factors {
  __device__ Factors(const Tiles<T>& tiles, int term) {
    for (int i = 0; i < T::kRows; i += 4) copy_quad(a[i], tiles.a[term][patch_row<T>(i)]);
    for (int j = 0; j < T::kCols; j += 4) copy_quad(b[j], tiles.b[term][patch_col<T>(j)]);
  }

  float a[T::kRows], b[T::kCols];
};

template <typename T>
__device__ void add_outer_product(float (&sums)[T::kRows][T::kCols], const Factors<T>& factors) {
#pragma unroll
  for (int j = 0; j < T::kCols; ++j) {
#pragma unroll
    for (int i = 0; i < T::kRows; ++i) sums[i][j] += factors.a[i] * factors.b[j];
  }
}

template <typename T, bool kAligned>
__device__ void store_patch(const Product& p, const float (&sums)[T::kRows][T::kCols]) {
#pragma unroll
  for (int i = 0; i < T::kRows; ++i) {
#pragma unroll
    for (int j = 0; j < T::kCols; ++j) {
      const int row = blockIdx.y * T::kSide + patch_row<T>(i);
      const int col = blockIdx.x * T::kSide + patch_col<T>(j);
      if (row >= p.m || (kAligned ? col - j % 4 : col) >= p.n) continue;
      float* cell = &p.c[size_t(row) * p.n + col];
      if (gridDim.z > 1) {
        atomicAdd(cell, sums[i][j]);
      } else {
        *cell = sums[i][j];
      }
    }
  }
}
