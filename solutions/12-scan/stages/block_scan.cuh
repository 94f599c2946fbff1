// Stage 1's scan of a block, which the later stages keep.
#pragma once

constexpr int kThreads = 512;
constexpr int kWarps = kThreads / 32;

__device__ inline unsigned warp_scan(unsigned value) {
  for (int distance = 1; distance < 32; distance *= 2) {
    const unsigned lower = __shfl_up_sync(0xffffffff, value, distance);
    if (threadIdx.x % 32 >= distance) value += lower;
  }
  return value;
}

__device__ inline unsigned block_scan(unsigned value) {
  __shared__ unsigned warp_sums[kWarps];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  value = warp_scan(value);
  if (lane == 31) warp_sums[warp] = value;
  __syncthreads();  // The first warp next reads what the others wrote.
  if (warp == 0) {
    const unsigned sum = warp_scan(lane < kWarps ? warp_sums[lane] : 0);
    if (lane < kWarps) warp_sums[lane] = sum;
  }
  __syncthreads();  // And now the others read what it wrote.
  return warp == 0 ? value : value + warp_sums[warp - 1];
}
