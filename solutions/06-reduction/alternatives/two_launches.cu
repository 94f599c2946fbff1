// No atomics: blocks leave their sums in an array, and a second launch adds those up. The result
// is the same on every run. The loads are plain floats, eight in flight for each thread.
#include <algorithm>

#include "sum.h"

constexpr int kThreads = 512;
constexpr int kMostBlocks = 1024;

__device__ float block_sums[kMostBlocks];

__device__ float across_warp(float value) {
  for (int mask = 1; mask < 32; mask *= 2) value += __shfl_xor_sync(0xffffffff, value, mask);
  return value;
}

__device__ void add_up(const float* values, float* sums, size_t n) {
  __shared__ float warp_sums[32];
  float sum = 0;
  const size_t stride = size_t{gridDim.x} * kThreads;
  for (size_t i = blockIdx.x * kThreads + threadIdx.x; i < n; i += 8 * stride) {
    for (int j = 0; j < 8; ++j) sum += i + j * stride < n ? values[i + j * stride] : 0;
  }
  sum = across_warp(sum);
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = across_warp(threadIdx.x < kThreads / 32 ? warp_sums[threadIdx.x] : 0);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

__global__ void first_pass(const float* values, size_t n) { add_up(values, block_sums, n); }
__global__ void second_pass(float* total, int blocks) { add_up(block_sums, total, blocks); }

void sum(const float* values, float* total, size_t n) {
  const int blocks = std::min<size_t>(n / (8 * kThreads) + 1, kMostBlocks);
  first_pass<<<blocks, kThreads>>>(values, n);
  second_pass<<<1, kThreads>>>(total, blocks);
}
