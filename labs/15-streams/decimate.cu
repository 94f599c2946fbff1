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

  // INSERT CODE HERE: make room for a record and its outputs, on the host and on the device.

  // INSERT CODE HERE: in the last stage, capture one record's copies and kernels as a graph.

  // INSERT CODE HERE: while `recording.read` gives a record, filter it and call `recording.write`.

  // INSERT CODE HERE: free what you allocated.
  CUDA_CHECK(cudaFree(filter));
}
