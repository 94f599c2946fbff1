// Stage 3: each thread adds up a run of values by itself, so a block scans only the runs' sums.
#include "block_scan.cuh"
#include "scan.h"

constexpr int kRun = 15;  // odd, so that a warp's runs start in 32 different banks
constexpr int kTile = kThreads * kRun;

__global__ void scan_tiles(const unsigned* in, unsigned* out, int n, unsigned* tile_sums) {
  __shared__ unsigned values[kTile];
  const int first = blockIdx.x * kTile;
  for (int k = 0; k < kRun; ++k) {
    const int i = k * kThreads + threadIdx.x;
    values[i] = first + i < n ? in[first + i] : 0;
  }
  __syncthreads();  // A thread's run was loaded by other threads.

  unsigned* run = values + threadIdx.x * kRun;
  unsigned run_sum = 0;
  for (int k = 0; k < kRun; ++k) run_sum += run[k];
  unsigned sum = block_scan(run_sum) - run_sum;
  for (int k = 0; k < kRun; ++k) run[k] = sum += run[k];
  if (threadIdx.x == kThreads - 1) tile_sums[blockIdx.x] = sum;
  __syncthreads();  // And other threads store it.

  for (int k = 0; k < kRun; ++k) {
    const int i = k * kThreads + threadIdx.x;
    if (first + i < n) out[first + i] = values[i];
  }
}

__global__ void add_earlier_tiles(unsigned* out, int n, const unsigned* prefixes) {
  const unsigned before = prefixes[blockIdx.x];
  for (int k = 0; k < kRun; ++k) {
    const int i = (blockIdx.x + 1) * kTile + k * kThreads + threadIdx.x;
    if (i < n) out[i] += before;
  }
}

void scan(const unsigned* in, unsigned* out, int n, void* scratch) {
  if (n == 0) return;
  const int tiles = (n + kTile - 1) / kTile;
  unsigned* tile_sums = static_cast<unsigned*>(scratch);
  scan_tiles<<<tiles, kThreads>>>(in, out, n, tile_sums);
  if (tiles == 1) return;
  scan(tile_sums, tile_sums, tiles, tile_sums + tiles);  // this scan also works in place
  add_earlier_tiles<<<tiles - 1, kThreads>>>(out, n, tile_sums);
}

__global__ void mark(const unsigned* in, unsigned* marks, int n) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < n) marks[i] = in[i] != 0;
}

__global__ void scatter(const unsigned* in, const unsigned* counts, unsigned* out, int n) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < n && in[i] != 0) out[counts[i] - 1] = in[i];
}

int compact(const unsigned* in, unsigned* out, int n, void* scratch) {
  if (n == 0) return 0;
  const int blocks = (n + kThreads - 1) / kThreads;
  unsigned* counts = static_cast<unsigned*>(scratch);
  mark<<<blocks, kThreads>>>(in, counts, n);
  scan(counts, counts, n, counts + n);
  scatter<<<blocks, kThreads>>>(in, counts, out, n);
  int count = 0;
  cudaMemcpy(&count, counts + n - 1, sizeof(count), cudaMemcpyDeviceToHost);
  return count;
}
