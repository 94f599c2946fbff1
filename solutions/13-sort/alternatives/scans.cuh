// The scans that both alternatives use. A row of the table is scanned a block's width at a time.
#pragma once

constexpr int kThreads = 256;

struct Sums {
  unsigned before;  // of the lower threads' values
  unsigned total;
};

__device__ inline Sums block_sums(unsigned value) {
  __shared__ unsigned warp_totals[kThreads / 32];
  Sums sums{0, value};
  for (int mask = 1; mask < 32; mask *= 2) {
    const unsigned other_half = __shfl_xor_sync(0xffffffff, sums.total, mask);
    if (threadIdx.x & mask) sums.before += other_half;
    sums.total += other_half;
  }
  __syncthreads();  // The last call's totals have been read.
  if (threadIdx.x % 32 == 0) warp_totals[threadIdx.x / 32] = sums.total;
  __syncthreads();
  sums.total = 0;
  for (int warp = 0; warp < kThreads / 32; ++warp) {
    if (warp == threadIdx.x / 32) sums.before += sums.total;
    sums.total += warp_totals[warp];
  }
  return sums;
}

static __global__ void scan_rows(unsigned* table, int tiles, unsigned* totals) {
  unsigned* row = table + blockIdx.x * tiles;
  unsigned carry = 0;
  for (int i = threadIdx.x; i - threadIdx.x < tiles; i += kThreads) {
    const Sums sums = block_sums(i < tiles ? row[i] : 0);
    if (i < tiles) row[i] = carry + sums.before;
    carry += sums.total;
  }
  if (threadIdx.x == 0) totals[blockIdx.x] = carry;
}
