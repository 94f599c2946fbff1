// Stage 2: a scan of marks gives each value that is kept its place.
#include "block_scan.cuh"
#include "scan.h"

__global__ void scan_tiles(const unsigned* in, unsigned* out, int n, unsigned* tile_sums) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  const unsigned sum = block_scan(i < n ? in[i] : 0);
  if (i < n) out[i] = sum;
  if (threadIdx.x == kThreads - 1) tile_sums[blockIdx.x] = sum;
}

__global__ void add_earlier_tiles(unsigned* out, int n, const unsigned* prefixes) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (blockIdx.x > 0 && i < n) out[i] += prefixes[blockIdx.x - 1];
}

void scan(const unsigned* in, unsigned* out, int n, void* scratch) {
  if (n == 0) return;
  const int tiles = (n + kThreads - 1) / kThreads;
  unsigned* tile_sums = static_cast<unsigned*>(scratch);
  scan_tiles<<<tiles, kThreads>>>(in, out, n, tile_sums);
  if (tiles == 1) return;
  scan(tile_sums, tile_sums, tiles, tile_sums + tiles);  // this scan also works in place
  add_earlier_tiles<<<tiles, kThreads>>>(out, n, tile_sums);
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
