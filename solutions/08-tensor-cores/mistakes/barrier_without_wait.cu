// loses: a plain product; finding: race
// A barrier is trusted to wait for asynchronous copies.
#include <cuda_pipeline.h>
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

__device__ void start_copy(float& to, const float* from, bool exists) {
  if (exists) __pipeline_memcpy_async(&to, from, sizeof(float));
  if (!exists) to = 0;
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
      start_copy(as[y][x], &a[(top + y) * k + first + x], top + y < m && first + x < k);
      start_copy(bs[y][x], &b[(first + y) * n + left + x], first + y < k && left + x < n);
    }
    __pipeline_commit();
    __syncthreads();
    for (int step = 0; step < 32; step += 8) {
      fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> a_hi, a_lo;
      fragment<matrix_b, 16, 16, 8, precision::tf32, row_major> b_hi, b_lo;
      load_split(a_hi, a_lo, &as[down][step]);
      load_split(b_hi, b_lo, &bs[step][across]);
      Sums part;
      fill_fragment(part, 0);
      mma_sync(part, a_lo, b_hi, part);
      mma_sync(part, a_hi, b_lo, part);
      mma_sync(part, a_hi, b_hi, part);
      for (int i = 0; i < part.num_elements; ++i) sums.x[i] += part.x[i];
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
