// Lab 14: a sparse matrix times a vector, with the same work for every warp whatever the rows.
#include "cuda_check.h"
#include "spmv.h"

constexpr int kThreads = 256;
constexpr int kShare = 512;  // entries for each warp, at stage 5

// The row that holds `entry`, which is known to be from `low` to `high`, both included.
__device__ int find_row(const int* row_starts, int entry, int low, int high) {
  // INSERT CODE HERE: Stage 3. Halve the range, down to the last row that starts by the entry.
  return low;
}

// Adds each lane's `product` to y[row], with one atomic for each different row. The rows must not
// fall from lane to lane. All 32 lanes must call it.
__device__ void add_by_rows(float* y, int row, float product) {
  // INSERT CODE HERE: Stage 4. Make a segmented sum, and let the first lane of each row send it.
}

__global__ void spmv_kernel(const int* row_starts, const int* columns, const float* values,
                            const float* x, float* y, int height, int entries) {
  // INSERT CODE HERE: A row for each thread, then for each warp; from stage 3 on, entries.
}

void spmv(const int* row_starts, const int* columns, const float* values, const float* x, float* y,
          int height, int width, int entries) {
  // INSERT CODE HERE: Launch blocks of kThreads, and check the launch. From stage 3 on, zero y.
}
