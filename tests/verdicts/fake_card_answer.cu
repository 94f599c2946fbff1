// A right answer to the lab that `new-lab` makes. The fake card runs no kernels, so there the host
// does the work.
#include "fake_runtime.h"
#include "scale.h"

constexpr int kBlock = 256;

__global__ void scale_kernel(const float* x, float* y, float factor, int n) {
  // BEGIN SOLUTION: scale this thread's element.
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = factor * x[i];
  // END SOLUTION
}

void scale(const float* x, float* y, float factor, int n) {
  if (fake_card::is_in_use()) {
    for (int i = 0; i < n; ++i) y[i] = factor * x[i];
    fake_card::spend_milliseconds(1);
  } else {
    scale_kernel<<<(n + kBlock - 1) / kBlock, kBlock>>>(x, y, factor, n);
  }
}
