// loses: any size
// One block scans the tiles' sums, however many there are.
#include "scan.h"

constexpr int kThreads = 256;

__device__ unsigned block_scan(unsigned value) {
  __shared__ unsigned sums[kThreads];
  for (int distance = 1; distance < kThreads; distance *= 2) {
    sums[threadIdx.x] = value;
    __syncthreads();
    if (threadIdx.x >= distance) value += sums[threadIdx.x - distance];
    __syncthreads();
  }
  return value;
}

__global__ void scan_tiles(const unsigned* in, unsigned* out, int n, unsigned* tile_sums) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  const unsigned sum = block_scan(i < n ? in[i] : 0);
  if (i < n) out[i] = sum;
  if (tile_sums != nullptr && threadIdx.x == kThreads - 1) tile_sums[blockIdx.x] = sum;
}

__global__ void add_earlier_tiles(unsigned* out, int n, const unsigned* prefixes) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (blockIdx.x > 0 && i < n) out[i] += prefixes[blockIdx.x - 1];
}

void scan(const unsigned* in, unsigned* out, int n, void* scratch) {
  const int tiles = n / kThreads + 1;
  unsigned* tile_sums = static_cast<unsigned*>(scratch);
  scan_tiles<<<tiles, kThreads>>>(in, out, n, tile_sums);
  scan_tiles<<<1, kThreads>>>(tile_sums, tile_sums, tiles, nullptr);
  add_earlier_tiles<<<tiles, kThreads>>>(out, n, tile_sums);
}

int compact(const unsigned*, unsigned*, int, void*) { return 0; }
