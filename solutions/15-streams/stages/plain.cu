// Copy in, filter, copy out: one after another, from ordinary memory.
#include "cuda_check.h"
#include "filter.cuh"

int main(int argc, char** argv) {
  Recording recording(argc, argv);
  const int taps = recording.taps();
  const int outputs = recording.outputs();
  float* filter;
  CUDA_CHECK(cudaMalloc(&filter, taps * sizeof(float)));
  CUDA_CHECK(cudaMemcpy(filter, recording.filter(), taps * sizeof(float), cudaMemcpyHostToDevice));
  std::vector<float> host_x(recording.length()), host_y(outputs);
  float *x, *y;
  CUDA_CHECK(cudaMalloc(&x, recording.length() * sizeof(float)));
  CUDA_CHECK(cudaMalloc(&y, outputs * sizeof(float)));

  while (recording.read(host_x.data())) {
    CUDA_CHECK(
        cudaMemcpy(x, host_x.data(), recording.length() * sizeof(float), cudaMemcpyHostToDevice));
    launch_filter(x, filter, taps, y, outputs);
    CUDA_CHECK(cudaMemcpy(host_y.data(), y, outputs * sizeof(float), cudaMemcpyDeviceToHost));
    recording.write(host_y.data());
  }

  for (float* array : {filter, x, y}) CUDA_CHECK(cudaFree(array));
}
