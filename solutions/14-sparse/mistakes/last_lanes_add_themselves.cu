// loses: short rows
// A shuffle from past lane 31 gives a lane its own product, and its own row, which always matches.
#include "cuda_check.h"
#include "spmv.h"

constexpr int kThreads = 256;

// The row that holds `entry`, which is known to be from `low` to `high`, both included.
__device__ int find_row(const int* row_starts, int entry, int low, int high) {
  while (low < high) {
    const int middle = (low + high + 1) / 2;
    if (row_starts[middle] <= entry) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

// Adds each lane's `product` to y[row], with one atomic for each different row. The rows must not
// fall from lane to lane. All 32 lanes must call it.
__device__ void add_by_rows(float* y, int row, float product) {
  const int lane = threadIdx.x % 32;
  for (int distance = 1; distance < 32; distance *= 2) {
    const float other = __shfl_down_sync(0xffffffff, product, distance);
    const int other_row = __shfl_down_sync(0xffffffff, row, distance);
    if (other_row == row) product += other;
  }
  const int previous_row = __shfl_up_sync(0xffffffff, row, 1);
  if (lane == 0 || previous_row != row) atomicAdd(&y[row], product);
}

__global__ void spmv_kernel(const int* row_starts, const int* columns, const float* values,
                            const float* x, float* y, int height, int entries) {
  // A lane past the end brings 0 to the last row.
  const int i = blockIdx.x * kThreads + threadIdx.x;
  const float product = i < entries ? values[i] * x[columns[i]] : 0;
  add_by_rows(y, find_row(row_starts, i, 0, height - 1), product);
}

void spmv(const int* row_starts, const int* columns, const float* values, const float* x, float* y,
          int height, int width, int entries) {
  CUDA_CHECK(cudaMemsetAsync(y, 0, height * sizeof(float)));
  if (entries == 0) return;
  const int blocks = (entries + kThreads - 1) / kThreads;
  spmv_kernel<<<blocks, kThreads>>>(row_starts, columns, values, x, y, height, entries);
  CUDA_CHECK(cudaGetLastError());
}
