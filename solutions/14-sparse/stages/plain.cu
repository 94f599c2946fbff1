// One thread for each row.
#include "cuda_check.h"
#include "spmv.h"

constexpr int kThreads = 256;

__global__ void spmv_kernel(const int* row_starts, const int* columns, const float* values,
                            const float* x, float* y, int height) {
  const int row = blockIdx.x * kThreads + threadIdx.x;
  if (row >= height) return;
  float sum = 0;
  for (int i = row_starts[row]; i < row_starts[row + 1]; ++i) sum += values[i] * x[columns[i]];
  y[row] = sum;
}

void spmv(const int* row_starts, const int* columns, const float* values, const float* x, float* y,
          int height, int width, int entries) {
  const int blocks = (height + kThreads - 1) / kThreads;
  spmv_kernel<<<blocks, kThreads>>>(row_starts, columns, values, x, y, height);
  CUDA_CHECK(cudaGetLastError());
}
