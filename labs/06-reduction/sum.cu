// Lab 06: adds up an array as fast as memory can deliver it.
#include <algorithm>
#include <cstdint>

#include "cuda_check.h"
#include "sum.h"

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / 32;

// This thread's share of the array, added up in a register.
__device__ float thread_sum(const float* values, size_t n) {
  float sum = 0;
  // INSERT CODE HERE: Stage 1. Add up this thread's values in a grid-stride loop. At stage 4, load
  // them four at a time.
  return sum;
}

// Lane 0 gets the sum of the warp's 32 values. All 32 lanes must call it.
__device__ float warp_sum(float value) {
  // INSERT CODE HERE: Stage 2. Halve the number of partial sums five times, with shuffles.
  return value;
}

// Thread 0 gets the sum of the block's values. All of the block's threads must call it.
__device__ float block_sum(float value) {
  // INSERT CODE HERE: Stage 3. Pass each warp's sum through shared memory, and add those up.
  return value;
}

__global__ void sum_kernel(const float* values, float* total, size_t n) {
  // INSERT CODE HERE: Add to *total atomically: at stage 1 for each thread, later for each block.
}

void sum(const float* values, float* total, size_t n) {
  // INSERT CODE HERE: Stage 1. Set *total to 0, launch blocks of kThreads, and check the launch.
}
