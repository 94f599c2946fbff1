// loses: empty rows
// The search ends at any row that starts at the entry, though an empty row starts there too.
#include "cuda_check.h"
#include "spmv.h"

constexpr int kThreads = 256;

// The row that holds `entry`, which is known to be from `low` to `high`, both included.
__device__ int find_row(const int* row_starts, int entry, int low, int high) {
  while (low < high) {
    const int middle = (low + high + 1) / 2;
    if (row_starts[middle] == entry) return middle;
    if (row_starts[middle] < entry) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

__global__ void spmv_kernel(const int* row_starts, const int* columns, const float* values,
                            const float* x, float* y, int height, int entries) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i >= entries) return;
  atomicAdd(&y[find_row(row_starts, i, 0, height - 1)], values[i] * x[columns[i]]);
}

void spmv(const int* row_starts, const int* columns, const float* values, const float* x, float* y,
          int height, int width, int entries) {
  CUDA_CHECK(cudaMemsetAsync(y, 0, height * sizeof(float)));
  if (entries == 0) return;
  const int blocks = (entries + kThreads - 1) / kThreads;
  spmv_kernel<<<blocks, kThreads>>>(row_starts, columns, values, x, y, height, entries);
  CUDA_CHECK(cudaGetLastError());
}
