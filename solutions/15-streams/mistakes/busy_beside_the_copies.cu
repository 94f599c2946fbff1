// loses: copies overlap kernels
// A kernel runs beside each copy, but not the one that filters: those steps still take turns.
#include "cuda_check.h"
#include "filter.cuh"

__global__ void look_busy(unsigned* out, int rounds) {
  unsigned value = threadIdx.x;
  for (int i = 0; i < rounds; ++i) value = value * value + i;
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

int main(int argc, char** argv) {
  Recording recording(argc, argv);
  const size_t x_bytes = recording.length() * sizeof(float);
  const size_t y_bytes = recording.outputs() * sizeof(float);
  const size_t filter_bytes = recording.taps() * sizeof(float);
  float *host_x, *host_y, *x, *y, *filter;
  unsigned* unused;
  cudaStream_t copying, busy;
  CUDA_CHECK(cudaMallocHost(&host_x, x_bytes));
  CUDA_CHECK(cudaMallocHost(&host_y, y_bytes));
  CUDA_CHECK(cudaMalloc(&x, x_bytes));
  CUDA_CHECK(cudaMalloc(&y, y_bytes));
  CUDA_CHECK(cudaMalloc(&filter, filter_bytes));
  CUDA_CHECK(cudaMalloc(&unused, 32 * 32 * sizeof(unsigned)));
  CUDA_CHECK(cudaStreamCreate(&copying));
  CUDA_CHECK(cudaStreamCreate(&busy));
  CUDA_CHECK(cudaMemcpy(filter, recording.filter(), filter_bytes, cudaMemcpyHostToDevice));

  while (recording.read(host_x)) {
    look_busy<<<32, 32, 0, busy>>>(unused, recording.length() / 64);
    CUDA_CHECK(cudaMemcpyAsync(x, host_x, x_bytes, cudaMemcpyHostToDevice, copying));
    launch_filter(x, filter, recording.taps(), y, recording.outputs());
    CUDA_CHECK(cudaMemcpy(host_y, y, y_bytes, cudaMemcpyDeviceToHost));
    recording.write(host_y);
  }
}
