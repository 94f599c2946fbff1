// loses: the sum stays in a register
// Every term of the sum is stored.
#include "cuda_check.h"
#include "matmul.h"

__global__ void product(const double* a, const double* b, double* c, int n) {
  const int row = blockIdx.y * 16 + threadIdx.y, col = blockIdx.x * 16 + threadIdx.x;
  if (row >= n || col >= n) return;
  c[row * n + col] = 0;
  for (int i = 0; i < n; ++i) c[row * n + col] += a[row * n + i] * b[i * n + col];
}

void matmul(const double* a, const double* b, double* c, int n) {
  const size_t bytes = sizeof(double) * n * n;
  double *da, *db, *dc;
  CUDA_CHECK(cudaMalloc(&da, bytes));
  CUDA_CHECK(cudaMalloc(&db, bytes));
  CUDA_CHECK(cudaMalloc(&dc, bytes));
  CUDA_CHECK(cudaMemcpy(da, a, bytes, cudaMemcpyHostToDevice));
  CUDA_CHECK(cudaMemcpy(db, b, bytes, cudaMemcpyHostToDevice));
  product<<<dim3((n + 15) / 16, (n + 15) / 16), dim3(16, 16)>>>(da, db, dc, n);
  CUDA_CHECK(cudaMemcpy(c, dc, bytes, cudaMemcpyDeviceToHost));
  for (double* matrix : {da, db, dc}) CUDA_CHECK(cudaFree(matrix));
}
