// Lab 14: a sparse matrix times a vector, with the same work for every warp whatever the rows.
#include "cuda_check.h"
#include "spmv.h"

constexpr int kThreads = 256;
constexpr int kShare = 512;  // entries for each warp, at stage 5

// The row that holds `entry`, which is known to be from `low` to `high`, both included.
__device__ int find_row(const int* row_starts, int entry, int low, int high) {
  // BEGIN SOLUTION: Stage 3. Halve the range, down to the last row that starts by the entry.
  while (low < high) {
    const int middle = (low + high + 1) / 2;
    if (row_starts[middle] <= entry) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  // END SOLUTION
  return low;
}

// Adds each lane's `product` to y[row], with one atomic for each different row. The rows must not
// fall from lane to lane. All 32 lanes must call it.
__device__ void add_by_rows(float* y, int row, float product) {
  // BEGIN SOLUTION: Stage 4. Make a segmented sum, and let the first lane of each row send it.
  const int lane = threadIdx.x % 32;
  for (int distance = 1; distance < 32; distance *= 2) {
    const float other = __shfl_down_sync(0xffffffff, product, distance);
    const int other_row = __shfl_down_sync(0xffffffff, row, distance);
    if (lane + distance < 32 && other_row == row) product += other;
  }
  const int previous_row = __shfl_up_sync(0xffffffff, row, 1);
  if (lane == 0 || previous_row != row) atomicAdd(&y[row], product);
  // END SOLUTION
}

__global__ void spmv_kernel(const int* row_starts, const int* columns, const float* values,
                            const float* x, float* y, int height, int entries) {
  // BEGIN SOLUTION: A row for each thread, then for each warp; from stage 3 on, entries.
  const int warp = (blockIdx.x * kThreads + threadIdx.x) / 32;
  const int begin = warp * kShare;
  const int end = min(begin + kShare, entries);
  if (begin >= end) return;  // The whole warp leaves, so no shuffle misses a lane.

  // Two long searches for the share leave only short ones for its entries.
  const int first_row = find_row(row_starts, begin, 0, height - 1);
  const int last_row = find_row(row_starts, end - 1, first_row, height - 1);
  for (int first = begin; first < end; first += 32) {
    // A lane past the end brings 0 to the last row.
    const int i = first + threadIdx.x % 32;
    const float product = i < end ? values[i] * x[columns[i]] : 0;
    add_by_rows(y, find_row(row_starts, i, first_row, last_row), product);
  }
  // END SOLUTION
}

void spmv(const int* row_starts, const int* columns, const float* values, const float* x, float* y,
          int height, int width, int entries) {
  // BEGIN SOLUTION: Launch blocks of kThreads, and check the launch. From stage 3 on, zero y.
  CUDA_CHECK(cudaMemsetAsync(y, 0, height * sizeof(float)));
  if (entries == 0) return;
  constexpr int kBlockShare = kThreads / 32 * kShare;
  const int blocks = (entries + kBlockShare - 1) / kBlockShare;
  spmv_kernel<<<blocks, kThreads>>>(row_starts, columns, values, x, y, height, entries);
  CUDA_CHECK(cudaGetLastError());
  // END SOLUTION
}
