// loses: FP32 accuracy, any scale
// Stage 1: right, but with the 11 bits and the narrow range of FP16.
#include <mma.h>

#include "matmul.h"

using namespace nvcuda::wmma;

// Four warps, each with a 16 x 16 square of a 32 x 32 tile.
__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ alignas(32) half as[32][40], bs[32][40];
  __shared__ alignas(32) float cs[32][40];
  const int x = threadIdx.x, top = blockIdx.y * 32, left = blockIdx.x * 32;
  const int down = threadIdx.y / 2 * 16, across = threadIdx.y % 2 * 16;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0);
  for (int first = 0; first < k; first += 32) {
    for (int y = threadIdx.y; y < 32; y += 4) {
      as[y][x] = top + y < m && first + x < k ? a[(top + y) * k + first + x] : 0.0f;
      bs[y][x] = first + y < k && left + x < n ? b[(first + y) * n + left + x] : 0.0f;
    }
    __syncthreads();
    for (int step = 0; step < 32; step += 16) {
      fragment<matrix_a, 16, 16, 16, half, row_major> of_a;
      fragment<matrix_b, 16, 16, 16, half, row_major> of_b;
      load_matrix_sync(of_a, &as[down][step], 40);
      load_matrix_sync(of_b, &bs[step][across], 40);
      mma_sync(sums, of_a, of_b, sums);
    }
    __syncthreads();
  }
  store_matrix_sync(&cs[down][across], sums, 40, mem_row_major);
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 4) {
    if (top + y < m && left + x < n) c[(top + y) * n + left + x] = cs[y][x];
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  product<<<dim3((n + 31) / 32, (m + 31) / 32), dim3(32, 4)>>>(a, b, c, m, n, k);
}
