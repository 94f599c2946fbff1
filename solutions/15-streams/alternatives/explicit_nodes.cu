// No stream and no capture: the graph is put together node by node, as four chains.
#include <algorithm>

#include "cuda_check.h"
#include "filter.cuh"

int main(int argc, char** argv) {
  Recording recording(argc, argv);
  int taps = recording.taps();
  const int outputs = recording.outputs();
  float* filter;
  CUDA_CHECK(cudaMalloc(&filter, taps * sizeof(float)));
  CUDA_CHECK(cudaMemcpy(filter, recording.filter(), taps * sizeof(float), cudaMemcpyHostToDevice));
  float *host_x, *host_y;
  CUDA_CHECK(cudaMallocHost(&host_x, recording.length() * sizeof(float)));
  CUDA_CHECK(cudaMallocHost(&host_y, outputs * sizeof(float)));
  constexpr int kChunks = 4;
  const int per_chunk = (outputs + kChunks - 1) / kChunks;
  const int room = samples_for(per_chunk, taps);
  float *x, *y;
  CUDA_CHECK(cudaMalloc(&x, sizeof(float) * kChunks * room));
  CUDA_CHECK(cudaMalloc(&y, outputs * sizeof(float)));

  cudaGraph_t graph;
  CUDA_CHECK(cudaGraphCreate(&graph, 0));
  for (int c = 0, first = 0; first < outputs; ++c, first += per_chunk) {
    int count = std::min(per_chunk, outputs - first);
    float* chunk_x = x + c * room;
    float* chunk_y = y + first;
    // NOLINTNEXTLINE(bugprone-multi-level-implicit-pointer-conversion): CUDA asks for this
    void* arguments[] = {&chunk_x, &filter, &taps, &chunk_y, &count};
    cudaKernelNodeParams launch = {};
    launch.func = reinterpret_cast<void*>(filter_samples);
    launch.gridDim = (count + 127) / 128;
    launch.blockDim = 128;
    launch.kernelParams = arguments;
    cudaGraphNode_t in, kernel, out;
    CUDA_CHECK(cudaGraphAddMemcpyNode1D(&in, graph, nullptr, 0, chunk_x, host_x + kStride * first,
                                        samples_for(count, taps) * sizeof(float),
                                        cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaGraphAddKernelNode(&kernel, graph, &in, 1, &launch));
    CUDA_CHECK(cudaGraphAddMemcpyNode1D(&out, graph, &kernel, 1, host_y + first, chunk_y,
                                        count * sizeof(float), cudaMemcpyDeviceToHost));
  }
  cudaGraphExec_t one_record;
  CUDA_CHECK(cudaGraphInstantiate(&one_record, graph));

  while (recording.read(host_x)) {
    CUDA_CHECK(cudaGraphLaunch(one_record, nullptr));
    CUDA_CHECK(cudaDeviceSynchronize());
    recording.write(host_y);
  }

  for (float* array : {filter, x, y}) CUDA_CHECK(cudaFree(array));
  CUDA_CHECK(cudaFreeHost(host_x));
  CUDA_CHECK(cudaFreeHost(host_y));
}
