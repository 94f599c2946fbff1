#include <stdio.h>
#include <wb.h>

__global__ void add(float* a, const float* b, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] += b[i];
}

void add_on_gpu(float* a, const float* b, int n) {
  float *gpu_a, *gpu_b;
  cudaMalloc(&gpu_a, n * sizeof(float));
  cudaMalloc(&gpu_b, n * sizeof(float));
  cudaMemcpy(gpu_a, a, n * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(gpu_b, b, n * sizeof(float), cudaMemcpyHostToDevice);
  add<<<n / 64 + 1, 64>>>(gpu_a, gpu_b, n);
  cudaMemcpy(a, gpu_a, n * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(gpu_a);
  cudaFree(gpu_b);
}

int main(int argc, char** argv) {
  const wbArg_t args = wbArg_read(argc, argv);
  int n;
  float* a = (float*)wbImport(wbArg_getInputFile(args, 0), &n);
  float* b = (float*)wbImport(wbArg_getInputFile(args, 1), &n);
  add_on_gpu(a, b, n);
  wbSolution(args, a, n);
}
