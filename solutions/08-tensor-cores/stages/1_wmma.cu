// Stage 1: a plain product on the tensor cores, with the 8 bits of BF16.
#include <cuda_bf16.h>
#include <mma.h>

#include "matmul.h"

using namespace nvcuda::wmma;

// Four warps, each with a 16 x 16 square of a 32 x 32 tile.
__global__ void multiply(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ alignas(32) __nv_bfloat16 a_tile[32][24], b_tile[32][24];  // [line][term]
  __shared__ alignas(32) float c_tile[32][32];
  const int x = threadIdx.x, top = blockIdx.y * 32, left = blockIdx.x * 32;
  const int down = threadIdx.y / 2 * 16, across = threadIdx.y % 2 * 16;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0);
  for (int first = 0; first < k; first += 16) {
    for (int i = threadIdx.y; i < 16; i += 4) {
      const int row = 2 * i + x / 16, term = x % 16;
      a_tile[row][term] = top + row < m && first + term < k ? a[(top + row) * k + first + term] : 0;
      b_tile[x][i] = left + x < n && first + i < k ? b[(first + i) * n + left + x] : 0;
    }
    __syncthreads();
    fragment<matrix_a, 16, 16, 16, __nv_bfloat16, row_major> of_a;
    fragment<matrix_b, 16, 16, 16, __nv_bfloat16, col_major> of_b;
    load_matrix_sync(of_a, a_tile[down], 24);
    load_matrix_sync(of_b, b_tile[across], 24);
    mma_sync(sums, of_a, of_b, sums);
    __syncthreads();
  }
  store_matrix_sync(&c_tile[down][across], sums, 32, mem_row_major);
  __syncthreads();
  for (int y = threadIdx.y; y < 32 && top + y < m && left + x < n; y += 4) {
    c[(top + y) * n + left + x] = c_tile[y][x];
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  multiply<<<dim3((n + 31) / 32, (m + 31) / 32), dim3(32, 4)>>>(a, b, c, m, n, k);
}
