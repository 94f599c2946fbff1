// Lab 12: running sums in one pass over memory, and a compaction that is built on them.
#include "cuda_check.h"
#include "scan.h"

constexpr int kThreads = 512;
constexpr int kWarps = kThreads / 32;
constexpr unsigned kAllLanes = 0xffffffff;

// The sum of this lane's value and the lower lanes'. All 32 lanes must call it.
__device__ unsigned warp_scan(unsigned value) {
  // INSERT CODE HERE: Stage 1. Add the value from 1, 2, 4, 8 and 16 lanes below, if there is one.
  return value;
}

// The sum of this thread's value and the lower threads'. All of the block's threads must call it.
__device__ unsigned block_scan(unsigned value) {
  // INSERT CODE HERE: Stage 1. Scan each warp, scan the warps' totals, and add them back.
  return value;
}

// INSERT CODE HERE: The scan's kernels. Stage 1: one that scans each tile, and one that adds what
// lies before the tile. Stage 3: give each thread a run of values. Stage 4: one kernel that looks
// back.

void scan(const unsigned* in, unsigned* out, int n, void* scratch) {
  // INSERT CODE HERE: Stage 1. Launch your kernels, and check the launches. Mind n = 0.
}

// INSERT CODE HERE: Stage 2. A kernel that marks the values to keep, and one that moves them.

int compact(const unsigned* in, unsigned* out, int n, void* scratch) {
  int count = 0;
  // INSERT CODE HERE: Stage 2. Mark, scan, scatter, and copy the count to the host.
  return count;
}
