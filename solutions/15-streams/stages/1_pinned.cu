// The host's arrays are pinned, so the GPU copies straight from them and to them.
#include "cuda_check.h"
#include "filter.cuh"

int main(int argc, char** argv) {
  Recording recording(argc, argv);
  const int taps = recording.taps();
  const int outputs = recording.outputs();
  float* filter;
  CUDA_CHECK(cudaMalloc(&filter, taps * sizeof(float)));
  CUDA_CHECK(cudaMemcpy(filter, recording.filter(), taps * sizeof(float), cudaMemcpyHostToDevice));
  float *host_x, *host_y;
  CUDA_CHECK(cudaMallocHost(&host_x, recording.length() * sizeof(float)));
  CUDA_CHECK(cudaMallocHost(&host_y, outputs * sizeof(float)));
  float *x, *y;
  CUDA_CHECK(cudaMalloc(&x, recording.length() * sizeof(float)));
  CUDA_CHECK(cudaMalloc(&y, outputs * sizeof(float)));

  while (recording.read(host_x)) {
    CUDA_CHECK(cudaMemcpy(x, host_x, recording.length() * sizeof(float), cudaMemcpyHostToDevice));
    launch_filter(x, filter, taps, y, outputs);
    CUDA_CHECK(cudaMemcpy(host_y, y, outputs * sizeof(float), cudaMemcpyDeviceToHost));
    recording.write(host_y);
  }

  for (float* array : {filter, x, y}) CUDA_CHECK(cudaFree(array));
  CUDA_CHECK(cudaFreeHost(host_x));
  CUDA_CHECK(cudaFreeHost(host_y));
}
