// Stage 2: three TF32 products, summed outside the tensor cores. Tiles are split as they are
// filled.
#include <mma.h>

#include "matmul.h"

using namespace nvcuda::wmma;
using Square = fragment<accumulator, 16, 16, 8, float>;
using Tile = float[32][40];

__device__ void put(Tile (&hi_and_lo)[2], int y, float value) {
  const float hi = __float_to_tf32(value);
  hi_and_lo[0][y][threadIdx.x] = hi;
  hi_and_lo[1][y][threadIdx.x] = __float_to_tf32(value - hi);
}

// Each of four warps has one square of the block's 32 x 32 cells.
__global__ void split_product(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ alignas(32) Tile of_a[2], of_b[2];
  const int row0 = blockIdx.y * 32, col = blockIdx.x * 32 + threadIdx.x;
  const int y0 = threadIdx.y / 2 * 16, x0 = threadIdx.y % 2 * 16;
  Square total, part;
  fill_fragment(total, 0);
  for (int k0 = 0; k0 < k; k0 += 32) {
    for (int y = threadIdx.y, term = k0 + threadIdx.x; y < 32; y += 4) {
      put(of_a, y, row0 + y < m && term < k ? a[(row0 + y) * k + term] : 0);
      put(of_b, y, k0 + y < k && col < n ? b[(k0 + y) * n + col] : 0);
    }
    __syncthreads();
    for (int i = 0; i < 32 && k0 + i < k; i += 8) {
      fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> rows[2];
      fragment<matrix_b, 16, 16, 8, precision::tf32, row_major> columns[2];
      for (int lo = 0; lo < 2; ++lo) {
        load_matrix_sync(rows[lo], &of_a[lo][y0][i], 40);
        load_matrix_sync(columns[lo], &of_b[lo][i][x0], 40);
      }
      fill_fragment(part, 0);
      mma_sync(part, rows[1], columns[0], part);
      mma_sync(part, rows[0], columns[1], part);
      mma_sync(part, rows[0], columns[0], part);
      for (int e = 0; e < Square::num_elements; ++e) total.x[e] += part.x[e];
    }
    __syncthreads();
  }
  store_matrix_sync(&of_a[0][y0][x0], total, 40, mem_row_major);
  __syncthreads();
  for (int y = threadIdx.y; y < 32 && row0 + y < m && col < n; y += 4) {
    c[(row0 + y) * n + col] = of_a[0][y][threadIdx.x];
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  split_product<<<dim3((n + 31) / 32, (m + 31) / 32), dim3(32, 4)>>>(a, b, c, m, n, k);
}
