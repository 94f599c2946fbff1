// A line of threads, which take the cells of C column by column.
#include "cuda_check.h"
#include "matmul.h"

__global__ void by_columns(const double* a, const double* b, double* c, int n) {
  const int cell = blockIdx.x * blockDim.x + threadIdx.x;
  if (cell >= n * n) return;
  double dot = 0;
  for (int i = 0; i < n; ++i) dot += a[cell % n * n + i] * b[i * n + cell / n];
  c[cell % n * n + cell / n] = dot;
}

void matmul(const double* a, const double* b, double* c, int n) {
  const size_t cells = size_t{1} * n * n;
  double* all;  // A, B and C in a row
  CUDA_CHECK(cudaMalloc(&all, 3 * cells * sizeof(double)));
  CUDA_CHECK(cudaMemcpy(all, a, cells * sizeof(double), cudaMemcpyHostToDevice));
  CUDA_CHECK(cudaMemcpy(all + cells, b, cells * sizeof(double), cudaMemcpyHostToDevice));
  by_columns<<<(cells + 255) / 256, 256>>>(all, all + cells, all + 2 * cells, n);
  CUDA_CHECK(cudaMemcpy(c, all + 2 * cells, cells * sizeof(double), cudaMemcpyDeviceToHost));
  CUDA_CHECK(cudaFree(all));
}
