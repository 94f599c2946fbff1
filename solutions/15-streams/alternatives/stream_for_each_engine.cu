// One stream copies in, one computes and one copies out, with events between them. The host's
// arrays are ordinary ones that are pinned afterwards, and the device has the whole record in one
// array.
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
  std::vector<float> host_x(recording.length()), host_y(outputs);
  CUDA_CHECK(cudaHostRegister(host_x.data(), host_x.size() * sizeof(float), 0));
  CUDA_CHECK(cudaHostRegister(host_y.data(), host_y.size() * sizeof(float), 0));
  float *x, *y;
  CUDA_CHECK(cudaMalloc(&x, host_x.size() * sizeof(float)));
  CUDA_CHECK(cudaMalloc(&y, host_y.size() * sizeof(float)));
  cudaStream_t in, compute, out;
  for (cudaStream_t* stream : {&in, &compute, &out}) CUDA_CHECK(cudaStreamCreate(stream));
  cudaEvent_t event;
  CUDA_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  const auto order = [&](cudaStream_t first, cudaStream_t then) {
    CUDA_CHECK(cudaEventRecord(event, first));
    CUDA_CHECK(cudaStreamWaitEvent(then, event));
  };

  constexpr int kPerChunk = 16384;
  CUDA_CHECK(cudaStreamBeginCapture(in, cudaStreamCaptureModeThreadLocal));
  for (int first = 0, copied = 0; first < outputs; first += kPerChunk) {
    const int count = std::min(kPerChunk, outputs - first);
    const int needed = samples_for(first + count, taps);
    CUDA_CHECK(cudaMemcpyAsync(x + copied, &host_x[copied], (needed - copied) * sizeof(float),
                               cudaMemcpyHostToDevice, in));
    copied = needed;
    order(in, compute);
    launch_filter(x + kStride * first, filter, taps, y + first, count, compute);
    order(compute, out);
    CUDA_CHECK(cudaMemcpyAsync(&host_y[first], y + first, count * sizeof(float),
                               cudaMemcpyDeviceToHost, out));
  }
  order(out, in);
  cudaGraph_t graph;
  cudaGraphExec_t one_record;
  CUDA_CHECK(cudaStreamEndCapture(in, &graph));
  CUDA_CHECK(cudaGraphInstantiate(&one_record, graph));

  while (recording.read(host_x.data())) {
    CUDA_CHECK(cudaGraphLaunch(one_record, in));
    CUDA_CHECK(cudaStreamSynchronize(in));
    recording.write(host_y.data());
  }

  for (float* array : {filter, x, y}) CUDA_CHECK(cudaFree(array));
  CUDA_CHECK(cudaHostUnregister(host_x.data()));
  CUDA_CHECK(cudaHostUnregister(host_y.data()));
}
