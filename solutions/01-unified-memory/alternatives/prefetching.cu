// Moves each matrix in one piece before it is needed, instead of page by page as it is touched.
#include <cstring>

#include "cuda_check.h"
#include "matmul.h"

float *as, *bs, *cs;

__global__ void product(const float* a, const float* b, float* c, int m, int n, int k) {
  const int row = blockIdx.y * 16 + threadIdx.y, col = blockIdx.x * 16 + threadIdx.x;
  if (row >= m || col >= n) return;
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + col];
  c[row * n + col] = sum;
}

void matmul_init(int m, int n, int k) {
  CUDA_CHECK(cudaMallocManaged(&as, sizeof(float) * m * k));
  CUDA_CHECK(cudaMallocManaged(&bs, sizeof(float) * k * n));
  CUDA_CHECK(cudaMallocManaged(&cs, sizeof(float) * m * n));
}

void prefetch(const float* matrix, int count, int device) {
#if CUDART_VERSION >= 13000
  const cudaMemLocation to{
      device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
  CUDA_CHECK(cudaMemPrefetchAsync(matrix, sizeof(float) * count, to, 0));
#else
  CUDA_CHECK(cudaMemPrefetchAsync(matrix, sizeof(float) * count, device));
#endif
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  std::memcpy(as, a, sizeof(float) * m * k);
  std::memcpy(bs, b, sizeof(float) * k * n);
  prefetch(as, m * k, 0);
  prefetch(bs, k * n, 0);
  prefetch(cs, m * n, 0);
  product<<<dim3((n + 15) / 16, (m + 15) / 16), dim3(16, 16)>>>(as, bs, cs, m, n, k);
  prefetch(cs, m * n, cudaCpuDeviceId);
  CUDA_CHECK(cudaDeviceSynchronize());
  std::memcpy(c, cs, sizeof(float) * m * n);
}

void matmul_cleanup() {
  for (float* matrix : {as, bs, cs}) CUDA_CHECK(cudaFree(matrix));
}
