// recording.h says what this program must do, and filter.cuh has the kernel.
#include <algorithm>

#include "cuda_check.h"
#include "filter.cuh"
#include "recording.h"

int main(int argc, char** argv) {
  Recording recording(argc, argv);
  const int taps = recording.taps();
  const int outputs = recording.outputs();
  float* filter;
  CUDA_CHECK(cudaMalloc(&filter, taps * sizeof(float)));
  CUDA_CHECK(cudaMemcpy(filter, recording.filter(), taps * sizeof(float), cudaMemcpyHostToDevice));

  // BEGIN SOLUTION: make room for a record and its outputs, on the host and on the device.
  float *host_x, *host_y;
  CUDA_CHECK(cudaMallocHost(&host_x, recording.length() * sizeof(float)));
  CUDA_CHECK(cudaMallocHost(&host_y, outputs * sizeof(float)));

  // Neighbouring chunks need some of the same samples, so each has an array of its own.
  constexpr int kChunks = 8;
  const int per_chunk = (outputs + kChunks - 1) / kChunks;
  float *x[kChunks], *y;
  cudaStream_t streams[kChunks];
  CUDA_CHECK(cudaMalloc(&y, outputs * sizeof(float)));
  for (int c = 0; c < kChunks; ++c) {
    CUDA_CHECK(cudaMalloc(&x[c], samples_for(per_chunk, taps) * sizeof(float)));
    CUDA_CHECK(cudaStreamCreate(&streams[c]));
  }
  // END SOLUTION

  // BEGIN SOLUTION: in the last stage, capture one record's copies and kernels as a graph.
  cudaStream_t origin;
  cudaEvent_t fork, join;
  CUDA_CHECK(cudaStreamCreate(&origin));
  CUDA_CHECK(cudaEventCreate(&fork));
  CUDA_CHECK(cudaEventCreate(&join));
  CUDA_CHECK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  CUDA_CHECK(cudaEventRecord(fork, origin));
  for (int c = 0, first = 0; first < outputs; ++c, first += per_chunk) {
    const int count = std::min(per_chunk, outputs - first);
    CUDA_CHECK(cudaStreamWaitEvent(streams[c], fork));
    CUDA_CHECK(cudaMemcpyAsync(x[c], host_x + kStride * first,
                               samples_for(count, taps) * sizeof(float), cudaMemcpyHostToDevice,
                               streams[c]));
    launch_filter(x[c], filter, taps, y + first, count, streams[c]);
    CUDA_CHECK(cudaMemcpyAsync(host_y + first, y + first, count * sizeof(float),
                               cudaMemcpyDeviceToHost, streams[c]));
    CUDA_CHECK(cudaEventRecord(join, streams[c]));
    CUDA_CHECK(cudaStreamWaitEvent(origin, join));
  }
  cudaGraph_t graph;
  cudaGraphExec_t one_record;
  CUDA_CHECK(cudaStreamEndCapture(origin, &graph));
  CUDA_CHECK(cudaGraphInstantiate(&one_record, graph));
  // END SOLUTION

  // BEGIN SOLUTION: while `recording.read` gives a record, filter it and call `recording.write`.
  while (recording.read(host_x)) {
    CUDA_CHECK(cudaGraphLaunch(one_record, origin));
    CUDA_CHECK(cudaStreamSynchronize(origin));
    recording.write(host_y);
  }
  // END SOLUTION

  // BEGIN SOLUTION: free what you allocated.
  for (float* array : x) CUDA_CHECK(cudaFree(array));
  CUDA_CHECK(cudaFree(y));
  CUDA_CHECK(cudaFreeHost(host_x));
  CUDA_CHECK(cudaFreeHost(host_y));
  // END SOLUTION
  CUDA_CHECK(cudaFree(filter));
}
