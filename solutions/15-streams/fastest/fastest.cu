// A record takes about as long as the longest of its three stages. pipeline.cuh says how.
#include "pipeline.cuh"

int main(int argc, char** argv) {
  Recording recording(argc, argv);
  float *x, *y;
  CUDA_CHECK(cudaMallocHost(&x, recording.length() * sizeof(float)));
  CUDA_CHECK(cudaMallocHost(&y, recording.outputs() * sizeof(float)));
  const Pipeline pipeline(recording.filter(), recording.taps(), recording.outputs(), x, y);
  while (recording.read(x)) {
    pipeline.launch(nullptr);
    CUDA_CHECK(cudaDeviceSynchronize());
    recording.write(y);
  }
  CUDA_CHECK(cudaFreeHost(x));
  CUDA_CHECK(cudaFreeHost(y));
}
