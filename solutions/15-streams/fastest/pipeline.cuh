// One record's way from pinned memory through the filter and back, as a graph.
//
// The copies in form one unbroken chain, into one array, so no sample crosses the link twice. Each
// chunk's kernel and copy out branch off from that chain. Nothing hides the first chunk's copy in,
// or the last one's kernel and copy out, so chunks are small at both ends. In between they are
// large, since each costs a few microseconds. In 64ths of a record: 1 1 2 4 8 16 16 8 4 2 1 1.
#pragma once

#include <algorithm>

#include "cuda_check.h"
#include "filter.cuh"

class Pipeline {
 public:
  // `filter` is on the host.
  Pipeline(const float* filter, int taps, int outputs, const float* pinned_x, float* pinned_y)
      : taps_(taps), outputs_(outputs) {
    CUDA_CHECK(cudaMalloc(&filter_, taps * sizeof(float)));
    CUDA_CHECK(cudaMalloc(&x_, samples_for(outputs, taps) * sizeof(float)));
    CUDA_CHECK(cudaMalloc(&y_, outputs * sizeof(float)));
    CUDA_CHECK(cudaMemcpy(filter_, filter, taps * sizeof(float), cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaStreamCreate(&chain_));
    for (cudaStream_t& branch : branches_) CUDA_CHECK(cudaStreamCreate(&branch));
    CUDA_CHECK(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));

    cudaGraph_t graph;
    CUDA_CHECK(cudaStreamBeginCapture(chain_, cudaStreamCaptureModeGlobal));
    queue_record(pinned_x, pinned_y, std::max(outputs / 64, kFewestOutputs));
    CUDA_CHECK(cudaStreamEndCapture(chain_, &graph));
    CUDA_CHECK(cudaGraphInstantiateWithFlags(&record_, graph, 0));
    CUDA_CHECK(cudaGraphDestroy(graph));
  }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() {
    cudaGraphExecDestroy(record_);
    cudaEventDestroy(event_);
    for (cudaStream_t branch : branches_) cudaStreamDestroy(branch);
    cudaStreamDestroy(chain_);
    for (float* array : {filter_, x_, y_}) cudaFree(array);
  }

  void launch(cudaStream_t stream) const { CUDA_CHECK(cudaGraphLaunch(record_, stream)); }

 private:
  static constexpr int kBranches = 4;
  static constexpr int kFewestOutputs = 1024;  // in a chunk; each starts at a multiple of this

  void order(cudaStream_t first, cudaStream_t then) {
    CUDA_CHECK(cudaEventRecord(event_, first));
    CUDA_CHECK(cudaStreamWaitEvent(then, event_));
  }

  void queue_record(const float* pinned_x, float* pinned_y, int smallest) {
    int chunks = 0;
    for (int done = 0, copied = 0; done < outputs_; ++chunks) {
      const int left = outputs_ - done;
      const int wanted = std::max(smallest, std::min(done, left / 2));
      const int count = std::min(left, wanted / kFewestOutputs * kFewestOutputs);
      const int needed = samples_for(done + count, taps_);
      CUDA_CHECK(cudaMemcpyAsync(x_ + copied, pinned_x + copied, (needed - copied) * sizeof(float),
                                 cudaMemcpyHostToDevice, chain_));
      cudaStream_t branch = branches_[chunks % kBranches];
      order(chain_, branch);
      launch_filter(x_ + kStride * done, filter_, taps_, y_ + done, count, branch);
      CUDA_CHECK(cudaMemcpyAsync(pinned_y + done, y_ + done, count * sizeof(float),
                                 cudaMemcpyDeviceToHost, branch));
      copied = needed;
      done += count;
    }
    for (int i = 0; i < chunks && i < kBranches; ++i) order(branches_[i], chain_);
  }

  int taps_;
  int outputs_;
  float* filter_ = nullptr;
  float* x_ = nullptr;
  float* y_ = nullptr;
  cudaStream_t chain_ = nullptr;
  cudaStream_t branches_[kBranches] = {};
  cudaEvent_t event_ = nullptr;
  cudaGraphExec_t record_ = nullptr;
};
