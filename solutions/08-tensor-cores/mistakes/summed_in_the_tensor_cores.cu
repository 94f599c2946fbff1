// loses: FP32 accuracy; says: not accurate enough
// The operands are split, but the whole sum stays in the tensor cores, which round toward zero.
#include <mma.h>

#include "matmul.h"

using namespace nvcuda::wmma;
using Sums = fragment<accumulator, 16, 16, 8, float>;

template <typename Fragment>
__device__ void load_split(Fragment& hi, Fragment& lo, const float* corner) {
  load_matrix_sync(lo, corner, 40);
  for (int i = 0; i < lo.num_elements; ++i) {
    hi.x[i] = __float_to_tf32(lo.x[i]);
    lo.x[i] = __float_to_tf32(lo.x[i] - hi.x[i]);
  }
}

// Four warps, each with a 16 x 16 square of a 32 x 32 tile.
__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ alignas(32) float as[32][40], bs[32][40];
  const int x = threadIdx.x, top = blockIdx.y * 32, left = blockIdx.x * 32;
  const int down = threadIdx.y / 2 * 16, across = threadIdx.y % 2 * 16;
  Sums sums;
  fill_fragment(sums, 0);
  for (int first = 0; first < k; first += 32) {
    for (int y = threadIdx.y; y < 32; y += 4) {
      as[y][x] = top + y < m && first + x < k ? a[(top + y) * k + first + x] : 0;
      bs[y][x] = first + y < k && left + x < n ? b[(first + y) * n + left + x] : 0;
    }
    __syncthreads();
    for (int step = 0; step < 32; step += 8) {
      fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> a_hi, a_lo;
      fragment<matrix_b, 16, 16, 8, precision::tf32, row_major> b_hi, b_lo;
      load_split(a_hi, a_lo, &as[down][step]);
      load_split(b_hi, b_lo, &bs[step][across]);
      mma_sync(sums, a_lo, b_hi, sums);
      mma_sync(sums, a_hi, b_lo, sums);
      mma_sync(sums, a_hi, b_hi, sums);
    }
    __syncthreads();
  }
  store_matrix_sync(&as[down][across], sums, 40, mem_row_major);
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 4) {
    if (top + y < m && left + x < n) c[(top + y) * n + left + x] = as[y][x];
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  product<<<dim3((n + 31) / 32, (m + 31) / 32), dim3(32, 4)>>>(a, b, c, m, n, k);
}
