// Matrix products on the tensor cores. Each warp makes one tile of the result.
#pragma once

#include <cuda_fp16.h>
#include <mma.h>

#include "timing.cuh"

__global__ void multiply_by_wmma(const half* a, const half* b, float* c, int n) {
  namespace wmma = nvcuda::wmma;
  const int top = blockIdx.y * kTile;
  const int left = blockIdx.x * kTile;
  wmma::fragment<wmma::matrix_a, kTile, kTile, kTile, half, wmma::row_major> a_tile;
  wmma::fragment<wmma::matrix_b, kTile, kTile, kTile, half, wmma::row_major> b_tile;
  wmma::fragment<wmma::accumulator, kTile, kTile, kTile, float> sums;
  wmma::fill_fragment(sums, 0);
  for (int k = 0; k < n; k += kTile) {
    wmma::load_matrix_sync(a_tile, a + top * n + k, n);
    wmma::load_matrix_sync(b_tile, b + k * n + left, n);
    wmma::mma_sync(sums, a_tile, b_tile, sums);
  }
  wmma::store_matrix_sync(c + top * n + left, sums, n, wmma::mem_row_major);
}

__device__ void add_product(float (&sums)[4], const unsigned* a, const unsigned* b) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

__global__ void multiply_by_mma(const half* a, const half* b, float* c, int n) {
  // Each lane moves eight halves of each tile, and gives ldmatrix their address.
  __shared__ uint4 a_rows[kWarp];
  __shared__ uint4 b_rows[kWarp];
  const int lane = threadIdx.x;
  const int top = blockIdx.y * kTile;
  const int left = blockIdx.x * kTile;
  const int own = lane % kTile * n + lane / kTile * 8;
  float sums[2][4] = {};
  for (int k = 0; k < n; k += kTile) {
    a_rows[lane] = *reinterpret_cast<const uint4*>(a + top * n + k + own);
    b_rows[lane] = *reinterpret_cast<const uint4*>(b + k * n + left + own);
    __syncwarp();
    unsigned x[4];
    unsigned y[4];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                 : "l"(__cvta_generic_to_shared(&a_rows[lane])));
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(y[0]), "=r"(y[1]), "=r"(y[2]), "=r"(y[3])
                 : "l"(__cvta_generic_to_shared(&b_rows[lane])));
    add_product(sums[0], x, y);
    add_product(sums[1], x, y + 2);
    __syncwarp();
  }
  for (int i = 0; i < 8; ++i) {
    const int row = top + lane / 4 + i % 4 / 2 * 8;
    c[row * n + left + i / 4 * 8 + lane % 4 * 2 + i % 2] = sums[i / 4][i % 4];
  }
}

template <auto kKernel>
Result time_tensor_product() {
  constexpr int kOrder = 320;
  const Mirrored<half> a(kOrder * kOrder);
  const Mirrored<half> b(kOrder * kOrder);
  return compare<float>(kOrder * kOrder, product_of(a, b), [&](float* c) {
    kKernel<<<tiles_over(kOrder), kWarp>>>(a.device, b.device, c, kOrder);
  });
}
