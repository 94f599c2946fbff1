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
  // BEGIN SOLUTION: Stage 1. Add up this thread's values in a grid-stride loop. At stage 4, load
  // them four at a time.
  const size_t thread = size_t{blockIdx.x} * kThreads + threadIdx.x;
  const size_t stride = size_t{gridDim.x} * kThreads;

  // Loads of 16 bytes keep more bytes in flight, but must start at a multiple of 16. So the array
  // is a head of up to 3 floats, whole quads, and a tail of up to 3 floats.
  const size_t head = min(n, -reinterpret_cast<uintptr_t>(values) % 16 / sizeof(float));
  const size_t quad_count = (n - head) / 4;
  const size_t tail = head + 4 * quad_count;
  const float4* quads = reinterpret_cast<const float4*>(values + head);

  if (thread < head) sum += values[thread];
  for (size_t i = thread; i < quad_count; i += stride) {
    const float4 quad = quads[i];
    sum += (quad.x + quad.y) + (quad.z + quad.w);
  }
  if (tail + thread < n) sum += values[tail + thread];
  // END SOLUTION
  return sum;
}

// Lane 0 gets the sum of the warp's 32 values. All 32 lanes must call it.
__device__ float warp_sum(float value) {
  // BEGIN SOLUTION: Stage 2. Halve the number of partial sums five times, with shuffles.
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_down_sync(0xffffffff, value, distance);
  }
  // END SOLUTION
  return value;
}

// Thread 0 gets the sum of the block's values. All of the block's threads must call it.
__device__ float block_sum(float value) {
  // BEGIN SOLUTION: Stage 3. Pass each warp's sum through shared memory, and add those up.
  __shared__ float warp_sums[kWarps];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = value;
  __syncthreads();  // The first warp next reads what the others wrote.
  if (threadIdx.x < 32) value = warp_sum(threadIdx.x < kWarps ? warp_sums[threadIdx.x] : 0);
  // END SOLUTION
  return value;
}

__global__ void sum_kernel(const float* values, float* total, size_t n) {
  // BEGIN SOLUTION: Add to *total atomically: at stage 1 for each thread, later for each block.
  const float sum = block_sum(thread_sum(values, n));
  // Atomics on one address take turns, so a block sends only one.
  if (threadIdx.x == 0) atomicAdd(total, sum);
  // END SOLUTION
}

void sum(const float* values, float* total, size_t n) {
  // BEGIN SOLUTION: Stage 1. Set *total to 0, launch blocks of kThreads, and check the launch.
  // The kernel cannot do this itself: another block might add first.
  CUDA_CHECK(cudaMemsetAsync(total, 0, sizeof(float)));

  // Enough blocks to fill the largest GPUs four times, but no fewer than 16 values for a thread.
  constexpr size_t kMostBlocks = 4096;
  const size_t blocks = std::clamp<size_t>(n / (16 * kThreads), 1, kMostBlocks);
  sum_kernel<<<blocks, kThreads>>>(values, total, n);
  CUDA_CHECK(cudaGetLastError());
  // END SOLUTION
}
