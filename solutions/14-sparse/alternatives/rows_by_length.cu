// No row is split. Eight lanes take a short row, and put a long one on a list for a whole block.
#include "spmv.h"

constexpr int kLanes = 8;
constexpr int kLongRow = 256;
constexpr int kBigBlock = 1024;

__device__ int long_rows[(1 << 26) / kLongRow];
__device__ int long_row_count;

template <int lanes>
__device__ float group_sum(float sum) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    sum += __shfl_xor_sync(0xffffffff, sum, distance);
  }
  return sum;
}

__global__ void clear_list() { long_row_count = 0; }

__global__ void short_rows(const int* row_starts, const int* columns, const float* values,
                           const float* x, float* y, int height) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / kLanes;
  const int lane = threadIdx.x % kLanes;
  const int begin = row < height ? row_starts[row] : 0;
  const int end = row < height ? row_starts[row + 1] : 0;
  const bool is_long = end - begin > kLongRow;
  float sum = 0;
  for (int i = begin + lane; i < end && !is_long; i += kLanes) sum += values[i] * x[columns[i]];
  sum = group_sum<kLanes>(sum);
  if (lane != 0 || row >= height) return;
  if (is_long) {
    long_rows[atomicAdd(&long_row_count, 1)] = row;
  } else {
    y[row] = sum;
  }
}

__global__ void listed_rows(const int* row_starts, const int* columns, const float* values,
                            const float* x, float* y) {
  __shared__ float warp_sums[kBigBlock / 32];
  for (int k = blockIdx.x; k < long_row_count; k += gridDim.x) {
    const int row = long_rows[k];
    const int end = row_starts[row + 1];
    float sum = 0;
#pragma unroll 4
    for (int i = row_starts[row] + threadIdx.x; i < end; i += kBigBlock) {
      sum += values[i] * x[columns[i]];
    }
    sum = group_sum<32>(sum);
    if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32) sum = group_sum<32>(warp_sums[threadIdx.x]);
    if (threadIdx.x == 0) y[row] = sum;
    __syncthreads();
  }
}

void spmv(const int* row_starts, const int* columns, const float* values, const float* x, float* y,
          int height, int width, int entries) {
  clear_list<<<1, 1>>>();
  short_rows<<<(height * kLanes + 255) / 256, 256>>>(row_starts, columns, values, x, y, height);
  const int blocks = min(entries / kLongRow, 264);
  if (blocks > 0) listed_rows<<<blocks, kBigBlock>>>(row_starts, columns, values, x, y);
}
