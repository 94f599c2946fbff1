#include "block.cuh"
#include "keep.h"

__global__ void keep_kernel(const short* x, short* y, int n, int limit, int* counter) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && x[i] <= limit) y[atomicAdd(counter, 1)] = x[i];
}

int keep(const short* x, short* y, int n, const int* limit, int* counter) {
  cudaMemset(counter, 0, sizeof(int));
  keep_kernel<<<(n + kBlock - 1) / kBlock, kBlock>>>(x, y, n, *limit, counter);
  int count = 0;
  cudaMemcpy(&count, counter, sizeof count, cudaMemcpyDeviceToHost);
  return count;
}
