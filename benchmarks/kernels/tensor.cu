// Products of square matrices on the tensor cores.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include "cases.cuh"

namespace wmma = nvcuda::wmma;
using Left = wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major>;
using Right = wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major>;
using Sums = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

// Four warps make 32 x 32 outputs, straight from global memory.
__global__ void wmma_direct(const half* a, const half* b, float* c, int n) {
  const int row = blockIdx.y * 32 + threadIdx.x / 64 * 16;
  const int col = blockIdx.x * 32 + threadIdx.x / 32 % 2 * 16;
  Left left;
  Right right;
  Sums sums;
  wmma::fill_fragment(sums, 0);
  for (int i = 0; i < n; i += 16) {
    wmma::load_matrix_sync(left, a + row * n + i, n);
    wmma::load_matrix_sync(right, b + i * n + col, n);
    wmma::mma_sync(sums, left, right, sums);
  }
  wmma::store_matrix_sync(c + row * n + col, sums, n, wmma::mem_row_major);
}

// Four warps make 64 x 64 outputs, converting float32 operands on their way to shared memory.
template <int Padding>
__global__ void wmma_tiled(const float* a, const float* b, float* c, int n) {
  __shared__ __align__(32) half a_tile[64][32 + Padding], b_tile[32][64 + Padding];
  const int row = threadIdx.x / 64 * 32, col = threadIdx.x / 32 % 2 * 32;
  Sums sums[2][2];
  for (int i = 0; i < 4; ++i) wmma::fill_fragment(sums[i / 2][i % 2], 0);
  for (int first = 0; first < n; first += 32) {
    for (int part = 0; part < 16; ++part) {
      const unsigned at = part * 128 + threadIdx.x;
      a_tile[at / 32][at % 32] = a[(blockIdx.y * 64 + at / 32) * n + first + at % 32];
      b_tile[at / 64][at % 64] = b[(first + at / 64) * n + blockIdx.x * 64 + at % 64];
    }
    __syncthreads();
    for (int i = 0; i < 32; i += 16) {
      Left left[2];
      Right right[2];
      for (int j = 0; j < 2; ++j) {
        wmma::load_matrix_sync(left[j], &a_tile[row + 16 * j][i], 32 + Padding);
        wmma::load_matrix_sync(right[j], &b_tile[i][col + 16 * j], 64 + Padding);
      }
      for (int j = 0; j < 4; ++j) {
        wmma::mma_sync(sums[j / 2][j % 2], left[j / 2], right[j % 2], sums[j / 2][j % 2]);
      }
    }
    __syncthreads();
  }
  for (int j = 0; j < 4; ++j) {
    float* to = c + (blockIdx.y * 64 + row + j / 2 * 16) * n + blockIdx.x * 64 + col + j % 2 * 16;
    wmma::store_matrix_sync(to, sums[j / 2][j % 2], n, wmma::mem_row_major);
  }
}

__device__ void load_matrices(unsigned (&to)[4], const half* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row))));
}

__device__ void multiply(float (&sums)[4], const unsigned (&left)[4], unsigned low, unsigned high) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(low), "r"(high));
}

// Eight warps make 128 x 128 outputs of A times B transposed, copying one step ahead.
template <int Padding>
__global__ void __launch_bounds__(256)
    mma_pipelined(const half* a, const half* b, float* c, int n) {
  __shared__ __align__(16) half tiles[2][2][128][32 + Padding];
  const int lane = threadIdx.x % 32, row = threadIdx.x / 128 * 64, col = threadIdx.x / 32 % 4 * 32;
  const auto fetch = [&](int step) {
    for (int part = 0; part < 2; ++part) {
      const int r = part * 64 + threadIdx.x / 4, i = threadIdx.x % 4 * 8;
      __pipeline_memcpy_async(&tiles[step % 2][0][r][i],
                              a + (blockIdx.y * 128 + r) * n + step * 32 + i, 16);
      __pipeline_memcpy_async(&tiles[step % 2][1][r][i],
                              b + (blockIdx.x * 128 + r) * n + step * 32 + i, 16);
    }
    __pipeline_commit();
  };
  float sums[4][4][4] = {};
  fetch(0);
  for (int step = 0; step < n / 32; ++step) {
    __pipeline_wait_prior(0);
    __syncthreads();
    if (step + 1 < n / 32) fetch(step + 1);
#pragma unroll
    for (int half_step = 0; half_step < 2; ++half_step) {
      const int i = half_step * 16 + lane / 16 * 8;
      unsigned left[4][4], right[2][4];
      for (int r = 0; r < 4; ++r)
        load_matrices(left[r], &tiles[step % 2][0][row + 16 * r + lane % 16][i]);
      for (int q = 0; q < 2; ++q)
        load_matrices(right[q], &tiles[step % 2][1][col + 16 * q + lane % 16][i]);
#pragma unroll
      for (int j = 0; j < 16; ++j) {
        multiply(sums[j / 4][j % 4], left[j / 4], right[j % 4 / 2][j % 2],
                 right[j % 4 / 2][j % 2 + 2]);
      }
    }
  }
  c += (blockIdx.y * 128 + row + lane / 4) * n + blockIdx.x * 128 + col + lane % 4 * 2;
#pragma unroll
  for (int j = 0; j < 32; ++j) {
    const float* pair = &sums[j / 8][j / 2 % 4][j % 2 * 2];
    *reinterpret_cast<float2*>(c + (j / 8 * 16 + j % 2 * 8) * n + j / 2 % 4 * 8) = {pair[0],
                                                                                    pair[1]};
  }
}

template <class T>
void add(std::vector<Case>& cases, const std::string& name,
         void (*kernel)(const T*, const T*, float*, int), unsigned tile, unsigned threads) {
  for (unsigned n : {1024, 4096}) {
    cases.push_back({name + "/" + std::to_string(n), n * n, [=](const Data& d) {
                       kernel<<<dim3(n / tile, n / tile), threads>>>(d.a<T>(), d.b<T>(), d.out(),
                                                                     n);
                     }});
  }
}

int main(int argc, char** argv) {
  std::vector<Case> cases;
  add(cases, "wmma_direct", wmma_direct, 32, 128);
  add(cases, "wmma_tiled", wmma_tiled<0>, 64, 128);
  add(cases, "wmma_tiled_padded", wmma_tiled<8>, 64, 128);
  add(cases, "mma_pipelined", mma_pipelined<0>, 128, 256);
  add(cases, "mma_pipelined_padded", mma_pipelined<8>, 128, 256);
  return run_cases(cases, argc, argv);
}
