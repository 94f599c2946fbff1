// Stage 1's scans, of a block and of the table of counts, which the later stages keep.
#pragma once

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / 32;
constexpr unsigned kAllLanes = 0xffffffff;

// The sum of the lower threads' values. All of the block's threads must call it.
__device__ inline unsigned sum_before(unsigned value) {
  unsigned sum = value;
  __shared__ unsigned warp_sums[kWarps];
  for (int distance = 1; distance < 32; distance *= 2) {
    const unsigned lower = __shfl_up_sync(kAllLanes, sum, distance);
    if (threadIdx.x % 32 >= distance) sum += lower;
  }
  if (threadIdx.x % 32 == 31) warp_sums[threadIdx.x / 32] = sum;
  __syncthreads();  // Each warp next reads what the lower ones wrote.
  for (int warp = 0; warp < threadIdx.x / 32; ++warp) sum += warp_sums[warp];
  __syncthreads();  // The next call overwrites that.
  return sum - value;
}

// `table` has a row for each digit and a column for each tile. Block d replaces each count in row d
// by the sum of those to its left, and sets totals[d] to the sum of the whole row.
static __global__ void scan_rows(unsigned* table, int tiles, unsigned* totals) {
  unsigned* row = table + blockIdx.x * tiles;
  const int length = (tiles + kThreads - 1) / kThreads;
  const int first = threadIdx.x * length, end = min(first + length, tiles);
  unsigned sum = 0;
  for (int i = first; i < end; ++i) sum += row[i];
  sum = sum_before(sum);
  for (int i = first; i < end; ++i) {
    const unsigned count = row[i];
    row[i] = sum;
    sum += count;
  }
  if (threadIdx.x == kThreads - 1) totals[blockIdx.x] = sum;
}
