// loses: any size; finding: race
// The flag may be seen before the sum that it announces.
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

struct Status {
  int is_ready;
  unsigned prefix;
};

__global__ void scan_tiles(const unsigned* in, unsigned* out, int n, Status* statuses) {
  __shared__ unsigned before;
  const int tile = blockIdx.x, i = tile * kThreads + threadIdx.x;
  const unsigned sum = block_scan(i < n ? in[i] : 0);
  if (threadIdx.x == kThreads - 1) {
    while (tile > 0 && atomicAdd(&statuses[tile].is_ready, 0) == 0) {
    }
    before = statuses[tile].prefix;
    statuses[tile + 1].prefix = before + sum;
    atomicExch(&statuses[tile + 1].is_ready, 1);
  }
  __syncthreads();
  if (i < n) out[i] = before + sum;
}

void scan(const unsigned* in, unsigned* out, int n, void* scratch) {
  const int tiles = n / kThreads + 1;
  cudaMemsetAsync(scratch, 0, (tiles + 1) * sizeof(Status));
  scan_tiles<<<tiles, kThreads>>>(in, out, n, static_cast<Status*>(scratch));
}

int compact(const unsigned*, unsigned*, int, void*) { return 0; }
