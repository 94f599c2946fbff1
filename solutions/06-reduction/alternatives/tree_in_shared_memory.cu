// The textbook's tree in shared memory, finished with shuffles. A block adds one stretch of the
// array, so the grid grows with n.
#include "sum.h"

constexpr int kThreads = 256;
constexpr int kEach = 32;  // values for each thread

__global__ void add_up(const float* values, float* total, size_t n) {
  __shared__ float sums[kThreads];
  const int t = threadIdx.x;
  const size_t first = size_t{blockIdx.x} * kThreads * kEach + t;
  float sum = 0;
  for (int i = 0; i < kEach; ++i)
    sum += first + i * kThreads < n ? values[first + i * kThreads] : 0;
  sums[t] = sum;
  for (int half = kThreads / 2; half >= 32; half /= 2) {
    __syncthreads();
    if (t < half) sums[t] += sums[t + half];
  }
  if (t >= 32) return;
  sum = sums[t];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (t == 0) atomicAdd(total, sum);
}

void sum(const float* values, float* total, size_t n) {
  cudaMemset(total, 0, sizeof(float));
  if (n > 0) add_up<<<(n - 1) / (kThreads * kEach) + 1, kThreads>>>(values, total, n);
}
