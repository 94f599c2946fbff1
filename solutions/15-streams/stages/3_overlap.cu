// Each chunk has a stream, so one chunk's copy runs beside another's kernel.
#include <algorithm>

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
  constexpr int kChunks = 8;
  const int per_chunk = (outputs + kChunks - 1) / kChunks;
  float *x[kChunks], *y;
  CUDA_CHECK(cudaMalloc(&y, outputs * sizeof(float)));
  for (float*& array : x)
    CUDA_CHECK(cudaMalloc(&array, samples_for(per_chunk, taps) * sizeof(float)));
  cudaStream_t streams[kChunks];
  for (cudaStream_t& stream : streams) CUDA_CHECK(cudaStreamCreate(&stream));

  while (recording.read(host_x)) {
    for (int c = 0, first = 0; first < outputs; ++c, first += per_chunk) {
      const int count = std::min(per_chunk, outputs - first);
      CUDA_CHECK(cudaMemcpyAsync(x[c], host_x + kStride * first,
                                 samples_for(count, taps) * sizeof(float), cudaMemcpyHostToDevice,
                                 streams[c]));
      launch_filter(x[c], filter, taps, y + first, count, streams[c]);
      CUDA_CHECK(cudaMemcpyAsync(host_y + first, y + first, count * sizeof(float),
                                 cudaMemcpyDeviceToHost, streams[c]));
    }
    CUDA_CHECK(cudaDeviceSynchronize());
    recording.write(host_y);
  }

  for (float* array : x) CUDA_CHECK(cudaFree(array));
  for (float* array : {filter, y}) CUDA_CHECK(cudaFree(array));
  CUDA_CHECK(cudaFreeHost(host_x));
  CUDA_CHECK(cudaFreeHost(host_y));
}
