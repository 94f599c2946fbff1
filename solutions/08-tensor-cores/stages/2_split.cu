// Stage 2: each value is split in three as the tiles are filled. Six products make up for one, and
// the steps are added up outside the tensor cores.
#include <cuda_bf16.h>
#include <mma.h>

#include "matmul.h"

using namespace nvcuda::wmma;
using Tile = __nv_bfloat16[3][32][24];  // [piece][line][term]

__device__ void put(Tile& tile, int line, int term, float rest) {
  for (auto& piece : tile) {
    const __nv_bfloat16 rounded = rest;
    piece[line][term] = rounded;
    rest -= __bfloat162float(rounded);
  }
}

// Four warps, each with a 16 x 16 square of a 32 x 32 tile.
__global__ void multiply(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ alignas(32) Tile a_tile, b_tile;
  __shared__ alignas(32) float c_tile[32][32];
  const int x = threadIdx.x, top = blockIdx.y * 32, left = blockIdx.x * 32;
  const int down = threadIdx.y / 2 * 16, across = threadIdx.y % 2 * 16;
  fragment<accumulator, 16, 16, 16, float> sums, part;
  fill_fragment(sums, 0);
  for (int first = 0; first < k; first += 16) {
    for (int i = threadIdx.y; i < 16; i += 4) {
      const int row = 2 * i + x / 16, term = x % 16;
      const bool in_a = top + row < m && first + term < k, in_b = left + x < n && first + i < k;
      put(a_tile, row, term, in_a ? a[(top + row) * k + first + term] : 0);
      put(b_tile, x, i, in_b ? b[(first + i) * n + left + x] : 0);
    }
    __syncthreads();
    fragment<matrix_a, 16, 16, 16, __nv_bfloat16, row_major> of_a[3];
    fragment<matrix_b, 16, 16, 16, __nv_bfloat16, col_major> of_b[3];
    for (int piece = 0; piece < 3; ++piece) {
      load_matrix_sync(of_a[piece], a_tile[piece][down], 24);
      load_matrix_sync(of_b[piece], b_tile[piece][across], 24);
    }
    fill_fragment(part, 0);
    for (int order = 2; order >= 0; --order) {
      for (int i = 0; i <= order; ++i) mma_sync(part, of_a[i], of_b[order - i], part);
    }
    for (int i = 0; i < part.num_elements; ++i) sums.x[i] += part.x[i];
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
