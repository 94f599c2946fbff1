// loses: any scale
// Splitting brings back FP32's precision, but FP16 halves do not have its range.
#include <mma.h>

#include "matmul.h"

using namespace nvcuda::wmma;

// lo is kept 2^11 times too large, so that small values keep their bits.
__device__ void split(float value, half& hi, half& lo) {
  hi = value;
  lo = (value - __half2float(hi)) * 2048;
}

// One warp for each 16 x 16 square.
__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ alignas(32) half as[2][256], bs[2][256];
  __shared__ alignas(32) float cs[256];
  const int top = blockIdx.y * 16, left = blockIdx.x * 16;
  fragment<accumulator, 16, 16, 16, float> sums, large, small;
  fill_fragment(sums, 0);
  for (int first = 0; first < k; first += 16) {
    for (int i = threadIdx.x; i < 256; i += 32) {
      const int y = i / 16, x = i % 16;
      split(top + y < m && first + x < k ? a[(top + y) * k + first + x] : 0, as[0][i], as[1][i]);
      split(first + y < k && left + x < n ? b[(first + y) * n + left + x] : 0, bs[0][i], bs[1][i]);
    }
    __syncwarp();
    fragment<matrix_a, 16, 16, 16, half, row_major> of_a[2];
    fragment<matrix_b, 16, 16, 16, half, row_major> of_b[2];
    for (int part = 0; part < 2; ++part) {
      load_matrix_sync(of_a[part], as[part], 16);
      load_matrix_sync(of_b[part], bs[part], 16);
    }
    fill_fragment(large, 0);
    fill_fragment(small, 0);
    mma_sync(large, of_a[0], of_b[0], large);
    mma_sync(small, of_a[0], of_b[1], small);
    mma_sync(small, of_a[1], of_b[0], small);
    for (int i = 0; i < sums.num_elements; ++i) sums.x[i] += large.x[i] + small.x[i] / 2048;
    __syncwarp();
  }
  store_matrix_sync(cs, sums, 16, mem_row_major);
  __syncwarp();
  for (int i = threadIdx.x; i < 256; i += 32) {
    if (top + i / 16 < m && left + i % 16 < n) c[(top + i / 16) * n + left + i % 16] = cs[i];
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  product<<<dim3((n + 15) / 16, (m + 15) / 16), 32>>>(a, b, c, m, n, k);
}
