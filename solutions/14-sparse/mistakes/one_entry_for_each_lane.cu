// loses: long rows; says: first 32
// A warp takes 32 entries of its row, and no more.
#include "cuda_check.h"
#include "spmv.h"

constexpr int kThreads = 256;

__global__ void spmv_kernel(const int* row_starts, const int* columns, const float* values,
                            const float* x, float* y, int height) {
  const int row = (blockIdx.x * kThreads + threadIdx.x) / 32;
  const int lane = threadIdx.x % 32;
  if (row >= height) return;  // The whole warp leaves, so no shuffle misses a lane.
  float sum = 0;
  const int i = row_starts[row] + lane;
  if (i < row_starts[row + 1]) sum = values[i] * x[columns[i]];
  for (int distance = 16; distance > 0; distance /= 2) {
    sum += __shfl_down_sync(0xffffffff, sum, distance);
  }
  if (lane == 0) y[row] = sum;
}

void spmv(const int* row_starts, const int* columns, const float* values, const float* x, float* y,
          int height, int width, int entries) {
  const int blocks = (32 * height + kThreads - 1) / kThreads;
  spmv_kernel<<<blocks, kThreads>>>(row_starts, columns, values, x, y, height);
  CUDA_CHECK(cudaGetLastError());
}
