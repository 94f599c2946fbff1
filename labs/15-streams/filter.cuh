// The kernel, which is given: this lab is about what happens around it.
#pragma once

#include "recording.h"

static __global__ void filter_samples(const float* x, const float* filter, int taps, float* y,
                                      int outputs) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= outputs) return;
  float sum = 0;
  for (int t = 0; t < taps; ++t) sum += filter[t] * x[kStride * i + t];
  y[i] = sum;
}

// The samples that so many outputs in a row are made of.
inline int samples_for(int outputs, int taps) { return kStride * (outputs - 1) + taps; }

// Queues a kernel that reads samples_for(outputs, taps) floats from x and writes y[0] to
// y[outputs - 1]. All three arrays are on the device, and `outputs` is 1 or more.
inline void launch_filter(const float* x, const float* filter, int taps, float* y, int outputs,
                          cudaStream_t stream = nullptr) {
  constexpr int kThreads = 256;
  const int blocks = (outputs + kThreads - 1) / kThreads;
  filter_samples<<<blocks, kThreads, 0, stream>>>(x, filter, taps, y, outputs);
}
