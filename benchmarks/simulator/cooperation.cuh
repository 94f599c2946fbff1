// Workloads whose threads work together: reductions, scans and the libraries that make them.
#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "timing.cuh"

namespace cg = cooperative_groups;

constexpr int kItemsPerThread = 4;

__device__ float sum_over_warp(float value) {
  for (int half = kWarp / 2; half > 0; half /= 2) value += __shfl_xor_sync(kWholeWarp, value, half);
  return value;
}

// Adds two values as it loads them, and leaves the last five rounds to shuffles.
__global__ void sum_floats(const float* values, float* total, int n) {
  __shared__ float sums[kBlock];
  const int t = threadIdx.x;
  const int i = blockIdx.x * 2 * kBlock + t;
  sums[t] = (i < n ? values[i] : 0) + (i + kBlock < n ? values[i + kBlock] : 0);
  __syncthreads();
  for (int half = kBlock / 2; half >= kWarp; half /= 2) {
    if (t < half) sums[t] += sums[t + half];
    __syncthreads();
  }
  if (t >= kWarp) return;
  const float sum = sum_over_warp(sums[t]);
  if (t == 0) atomicAdd(total, sum);
}

__global__ void sum_by_groups(const float* values, float* total, int n) {
  const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  float sum = 0;
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) sum += values[i];
  sum = cg::reduce(tile, sum, cg::plus<float>());
  if (tile.thread_rank() == 0) atomicAdd(total, sum);
}

__global__ void sum_by_cub(const float* values, float* total, int n) {
  using Reduce = cub::BlockReduce<float, kBlock>;
  __shared__ Reduce::TempStorage storage;
  const float sum = Reduce(storage).Sum(thread_index() < n ? values[thread_index()] : 0);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

__global__ void scan_by_cub(const int* values, int* sums) {
  using Scan = cub::BlockScan<int, kBlock>;
  __shared__ Scan::TempStorage storage;
  const int first = thread_index() * kItemsPerThread;
  int items[kItemsPerThread];
  for (int i = 0; i < kItemsPerThread; ++i) items[i] = values[first + i];
  Scan(storage).InclusiveSum(items, items);
  for (int i = 0; i < kItemsPerThread; ++i) sums[first + i] = items[i];
}

// Blelloch's sweeps up and down a tree, over two values for each thread.
__global__ void scan_by_sweeps(const int* values, int* sums) {
  constexpr int kStretch = 2 * kBlock;
  __shared__ int tree[kStretch];
  const int t = threadIdx.x;
  const int first = blockIdx.x * kStretch;
  for (int i = t; i < kStretch; i += kBlock) tree[i] = values[first + i];
  for (int step = 1; step < kStretch; step *= 2) {
    __syncthreads();
    const int right = (2 * t + 2) * step - 1;
    if (right < kStretch) tree[right] += tree[right - step];
  }
  if (t == 0) tree[kStretch - 1] = 0;
  for (int step = kBlock; step > 0; step /= 2) {
    __syncthreads();
    const int right = (2 * t + 2) * step - 1;
    if (right >= kStretch) continue;
    const int left_sum = tree[right - step];
    tree[right - step] = tree[right];
    tree[right] += left_sum;
  }
  __syncthreads();
  for (int i = t; i < kStretch; i += kBlock) sums[first + i] = tree[i] + values[first + i];
}

// One pass of a radix sort within each block: the even keys go first, and all keep their order.
__global__ void split_by_ballots(const unsigned* keys, unsigned* out) {
  __shared__ int odd_in_warp[kBlock / kWarp];
  const int t = threadIdx.x;
  const unsigned key = keys[thread_index()];
  const unsigned odd_lanes = __ballot_sync(kWholeWarp, key % 2);
  if (t % kWarp == 0) odd_in_warp[t / kWarp] = __popc(odd_lanes);
  __syncthreads();
  int odd_before = __popc(odd_lanes & ((1U << t % kWarp) - 1));
  int odd = 0;
  for (int warp = 0; warp < kBlock / kWarp; ++warp) {
    odd += odd_in_warp[warp];
    if (warp < t / kWarp) odd_before += odd_in_warp[warp];
  }
  out[blockIdx.x * kBlock + (key % 2 ? kBlock - odd + odd_before : t - odd_before)] = key;
}

inline Result time_radix_pass() {
  const Mirrored<unsigned> keys(kCount, kCount);
  const auto loop = [&](unsigned* out) {
    for (int first = 0; first < kCount; first += kBlock) {
      int next[2] = {first, first + kBlock};
      for (int i = first; i < first + kBlock; ++i) next[1] -= keys.host[i] % 2;
      for (int i = first; i < first + kBlock; ++i) out[next[keys.host[i] % 2]++] = keys.host[i];
    }
  };
  return compare<unsigned>(kCount, loop, [&](unsigned* out) {
    split_by_ballots<<<kBlocks, kBlock>>>(keys.device, out);
  });
}

// Reverses each tile while the next is being copied.
__global__ void reverse_by_pipeline(const float* in, float* out, int n) {
  __shared__ float tiles[2][kBlock];
  const int t = threadIdx.x;
  const int stride = gridDim.x * kBlock;
  auto pipeline = cuda::make_pipeline();
  const auto fetch = [&](int stage, int i) {
    pipeline.producer_acquire();
    if (i < n) cuda::memcpy_async(&tiles[stage][t], in + i, sizeof(float), pipeline);
    pipeline.producer_commit();
  };
  fetch(0, thread_index());
  for (int i = thread_index(), stage = 0; i < n; i += stride, stage ^= 1) {
    fetch(stage ^ 1, i + stride);
    pipeline.consumer_wait();
    __syncthreads();
    out[i] = tiles[stage][kBlock - 1 - t];
    __syncthreads();
    pipeline.consumer_release();
  }
}

__global__ void reverse_by_barrier(const float* in, float* out, int n) {
  __shared__ float tile[kBlock];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const cg::thread_block block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, kBlock);
  block.sync();
  for (int first = blockIdx.x * kBlock; first < n; first += gridDim.x * kBlock) {
    cuda::memcpy_async(block, tile, in + first, sizeof tile, barrier);
    barrier.arrive_and_wait();
    out[first + threadIdx.x] = tile[kBlock - 1 - threadIdx.x];
    block.sync();
  }
}

template <auto kKernel>
Result time_reversal() {
  const Mirrored<float> in(kCount);
  return compare<float>(kCount, each(kCount, [&](int i) { return in.host[i ^ (kBlock - 1)]; }),
                        [&](float* out) { kKernel<<<512, kBlock>>>(in.device, out, kCount); });
}
