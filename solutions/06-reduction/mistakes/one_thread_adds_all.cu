// loses: partial sums, few atomics, speed
// A whole block is launched, and all but its first thread look on.
#include "sum.h"

__global__ void alone(const float* values, float* total, size_t n) {
  if (threadIdx.x != 0) return;
  float all = 0;
  for (size_t i = 0; i < n; ++i) all += values[i];
  *total = all;
}

void sum(const float* values, float* total, size_t n) { alone<<<1, 256>>>(values, total, n); }
