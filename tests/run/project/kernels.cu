#include <cstdio>

extern __device__ int factor;
__device__ void scale(int* values, int i);

__global__ void scale_all(int* values) {
  if (threadIdx.x == 0) printf("factor %d\n", factor);
  scale(values, threadIdx.x);
}

void launch_scaling(int* values, int threads, int by) {
  cudaMemcpyToSymbol(factor, &by, sizeof by);
  scale_all<<<1, threads>>>(values);
}
