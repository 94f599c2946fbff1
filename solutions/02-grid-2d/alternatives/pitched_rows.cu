// Pads each row on the device with cudaMallocPitch, and keeps the three matrices in one allocation.
#include "cuda_check.h"
#include "matmul.h"

__global__ void product(const double* __restrict__ a, const double* __restrict__ b,
                        double* __restrict__ c, int n, int stride) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < n && col < n) {
    double sum = 0;
    for (int i = 0; i < n; ++i) sum += a[row * stride + i] * b[i * stride + col];
    c[row * stride + col] = sum;
  }
}

void matmul(const double* a, const double* b, double* c, int n) {
  const size_t width = sizeof(double) * n;
  size_t pitch;
  double* da;
  CUDA_CHECK(cudaMallocPitch(&da, &pitch, width, 3 * n));
  const int stride = pitch / sizeof(double);
  double* db = da + n * stride;
  double* dc = db + n * stride;

  CUDA_CHECK(cudaMemcpy2D(da, pitch, a, width, width, n, cudaMemcpyHostToDevice));
  CUDA_CHECK(cudaMemcpy2D(db, pitch, b, width, width, n, cudaMemcpyHostToDevice));
  product<<<dim3(n / 16 + 1, n / 16 + 1), dim3(16, 16)>>>(da, db, dc, n, stride);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaMemcpy2D(c, width, dc, pitch, width, n, cudaMemcpyDeviceToHost));
  CUDA_CHECK(cudaFree(da));
}
