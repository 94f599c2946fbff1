// Lab 12: running sums in one pass over memory, and a compaction that is built on them.
#include "cuda_check.h"
#include "scan.h"

constexpr int kThreads = 512;
constexpr int kWarps = kThreads / 32;
constexpr unsigned kAllLanes = 0xffffffff;

// The sum of this lane's value and the lower lanes'. All 32 lanes must call it.
__device__ unsigned warp_scan(unsigned value) {
  // BEGIN SOLUTION: Stage 1. Add the value from 1, 2, 4, 8 and 16 lanes below, if there is one.
  for (int distance = 1; distance < 32; distance *= 2) {
    const unsigned lower = __shfl_up_sync(kAllLanes, value, distance);
    if (threadIdx.x % 32 >= distance) value += lower;
  }
  // END SOLUTION
  return value;
}

// The sum of this thread's value and the lower threads'. All of the block's threads must call it.
__device__ unsigned block_scan(unsigned value) {
  // BEGIN SOLUTION: Stage 1. Scan each warp, scan the warps' totals, and add them back.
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
  if (warp > 0) value += warp_sums[warp - 1];
  // END SOLUTION
  return value;
}

// BEGIN SOLUTION: The scan's kernels. Stage 1: one that scans each tile, and one that adds what
// lies before the tile. Stage 3: give each thread a run of values. Stage 4: one kernel that looks
// back.
constexpr int kRun = 15;  // odd, so that a warp's runs start in 32 different banks
constexpr int kTile = kThreads * kRun;

enum State { kNothing, kOwnSum, kPrefix };

// What a tile tells the later ones. Each sum has a word of its own, since a reader may still be
// about to load the first when the second is stored.
struct Status {
  volatile State state;
  unsigned own_sum;
  unsigned prefix;  // of this tile and all before it
};

// Publishes this tile's sum, and returns the sum of all tiles before it. One whole warp calls it.
__device__ unsigned look_back(Status* statuses, int tile, unsigned own_sum) {
  const int lane = threadIdx.x % 32;
  if (lane == 0) {
    statuses[tile].own_sum = own_sum;
    __threadfence();  // Whoever sees the state must also see the sum.
    statuses[tile].state = kOwnSum;
  }

  unsigned before = 0;
  unsigned with_prefix = 0;  // a bit for each lane that has found one
  for (int other = tile - 1 - lane; with_prefix == 0; other -= 32) {
    State state = kPrefix;  // before the first tile lies a prefix of 0
    unsigned sum = 0;
    if (other >= 0) {
      while ((state = statuses[other].state) == kNothing) {
      }
      __threadfence();  // The sum must not be loaded before the state.
      sum = state == kPrefix ? statuses[other].prefix : statuses[other].own_sum;
    }
    // The nearest prefix covers all that lies beyond it.
    with_prefix = __ballot_sync(kAllLanes, state == kPrefix);
    const int last_lane = with_prefix == 0 ? 31 : __ffs(with_prefix) - 1;
    before += __shfl_sync(kAllLanes, warp_scan(sum), last_lane);
  }

  if (lane == 0) {
    statuses[tile].prefix = before + own_sum;
    __threadfence();
    statuses[tile].state = kPrefix;
  }
  return before;
}

__global__ void scan_tiles(const unsigned* in, unsigned* out, int n, Status* statuses,
                           int* next_tile) {
  __shared__ unsigned values[kTile];
  __shared__ int tile;
  __shared__ unsigned before_tile;

  // With tiles drawn in order, a block only ever waits for blocks that have started.
  if (threadIdx.x == 0) tile = atomicAdd(next_tile, 1);
  __syncthreads();
  const int first = tile * kTile;
  for (int k = 0; k < kRun; ++k) {
    const int i = k * kThreads + threadIdx.x;
    values[i] = first + i < n ? in[first + i] : 0;
  }
  __syncthreads();  // A thread's run was loaded by other threads.

  unsigned* run = values + threadIdx.x * kRun;
  unsigned run_sum = 0;
  for (int k = 0; k < kRun; ++k) run_sum += run[k];
  const unsigned through_run = block_scan(run_sum);

  // The block's last thread holds the tile's sum.
  if (threadIdx.x / 32 == kWarps - 1) {
    const unsigned before = look_back(statuses, tile, __shfl_sync(kAllLanes, through_run, 31));
    if (threadIdx.x % 32 == 0) before_tile = before;
  }
  __syncthreads();

  unsigned sum = before_tile + through_run - run_sum;
  for (int k = 0; k < kRun; ++k) run[k] = sum += run[k];
  __syncthreads();  // And other threads store it.
  for (int k = 0; k < kRun; ++k) {
    const int i = k * kThreads + threadIdx.x;
    if (first + i < n) out[first + i] = values[i];
  }
}
// END SOLUTION

void scan(const unsigned* in, unsigned* out, int n, void* scratch) {
  // BEGIN SOLUTION: Stage 1. Launch your kernels, and check the launches. Mind n = 0.
  if (n == 0) return;
  const int tiles = (n + kTile - 1) / kTile;
  int* next_tile = static_cast<int*>(scratch);
  Status* statuses = reinterpret_cast<Status*>(next_tile + 1);
  CUDA_CHECK(cudaMemsetAsync(scratch, 0, sizeof(int) + tiles * sizeof(Status)));
  scan_tiles<<<tiles, kThreads>>>(in, out, n, statuses, next_tile);
  CUDA_CHECK(cudaGetLastError());
  // END SOLUTION
}

// BEGIN SOLUTION: Stage 2. A kernel that marks the values to keep, and one that moves them.
__global__ void mark(const unsigned* in, unsigned* marks, int n) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < n) marks[i] = in[i] != 0;
}

__global__ void scatter(const unsigned* in, const unsigned* counts, unsigned* out, int n) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < n && in[i] != 0) out[counts[i] - 1] = in[i];
}
// END SOLUTION

int compact(const unsigned* in, unsigned* out, int n, void* scratch) {
  int count = 0;
  // BEGIN SOLUTION: Stage 2. Mark, scan, scatter, and copy the count to the host.
  if (n == 0) return 0;
  const int blocks = (n + kThreads - 1) / kThreads;
  const int padded = (n + 63) / 64 * 64;  // `scan` wants addresses at multiples of 256 bytes
  unsigned* marks = static_cast<unsigned*>(scratch);
  unsigned* counts = marks + padded;
  mark<<<blocks, kThreads>>>(in, marks, n);
  scan(marks, counts, n, counts + padded);
  scatter<<<blocks, kThreads>>>(in, counts, out, n);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaMemcpy(&count, counts + n - 1, sizeof(count), cudaMemcpyDeviceToHost));
  // END SOLUTION
  return count;
}
