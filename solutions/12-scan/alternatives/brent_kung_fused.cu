// Brent and Kung's tree in shared memory. A whole block looks back, with atomics as flags, and the
// compaction is the same kernel.
#include "scan.h"

constexpr int kThreads = 256;
constexpr int kRun = 17;
constexpr int kTile = kThreads * kRun;

__device__ void brent_kung(unsigned* sums) {
  for (int stride = 1; stride < kThreads; stride *= 2) {
    __syncthreads();
    const int i = (threadIdx.x + 1) * 2 * stride - 1;
    if (i < kThreads) sums[i] += sums[i - stride];
  }
  for (int stride = kThreads / 4; stride > 0; stride /= 2) {
    __syncthreads();
    const int i = (threadIdx.x + 1) * 2 * stride - 1;
    if (i + stride < kThreads) sums[i + stride] += sums[i];
  }
  __syncthreads();
}

struct Status {
  unsigned state;    // how many of the sums are there
  unsigned sums[2];  // the tile's own, and its prefix
};

__device__ void publish(Status* status, int which, unsigned sum) {
  status->sums[which] = sum;
  __threadfence();
  atomicAdd(&status->state, 1);
}

// Adds the sum of the earlier tiles to `before`.
__device__ void look_back(Status* statuses, int tile, unsigned* before) {
  __shared__ int nearest_prefix;
  constexpr int kWindow = 64;
  if (threadIdx.x == 0) nearest_prefix = -1;
  __syncthreads();
  for (int top = tile - 1; top >= 0; top -= kWindow) {
    const int other = threadIdx.x < kWindow ? top - static_cast<int>(threadIdx.x) : -1;
    unsigned state = 0;
    while (other >= 0 && state == 0) state = atomicOr(&statuses[other].state, 0);
    if (state == 2) atomicMax(&nearest_prefix, other);
    const bool is_found = __syncthreads_or(state == 2);
    if (other >= 0 && (!is_found || other >= nearest_prefix)) {
      __threadfence();
      atomicAdd(before, statuses[other].sums[state - 1]);
    }
    if (is_found) break;
  }
  __syncthreads();
}

// With kCompacts it scans marks, and stores the values that are kept.
template <bool kCompacts>
__global__ void single_pass(const unsigned* in, unsigned* out, int n, Status* statuses) {
  __shared__ unsigned values[kTile], sums[kThreads], tile, before;
  const int t = threadIdx.x;
  if (t == 0) tile = atomicAdd(&statuses[gridDim.x].state, 1);
  if (t == 0) before = 0;
  __syncthreads();
  const int first = tile * kTile;
  for (int k = 0; k < kRun; ++k) {
    const int i = k * kThreads + t;
    const unsigned value = first + i < n ? in[first + i] : 0;
    values[i] = kCompacts ? value != 0 : value;
  }
  __syncthreads();
  unsigned sum = 0;
  for (int k = 0; k < kRun; ++k) values[t * kRun + k] = sum += values[t * kRun + k];
  sums[t] = sum;
  brent_kung(sums);

  if (t == 0) publish(statuses + tile, 0, sums[kThreads - 1]);
  look_back(statuses, tile, &before);
  if (t == 0) publish(statuses + tile, 1, before + sums[kThreads - 1]);
  for (int k = 0; k < kRun; ++k) {
    const int i = k * kThreads + t;
    if (first + i >= n) break;
    const unsigned through = before + values[i] + (i >= kRun ? sums[i / kRun - 1] : 0);
    if (!kCompacts) out[first + i] = through;
    if (kCompacts && in[first + i] != 0) out[through - 1] = in[first + i];
  }
}

// Returns where the total will be.
template <bool kCompacts>
unsigned* launch(const unsigned* in, unsigned* out, int n, void* scratch) {
  const int tiles = n / kTile + 1;
  Status* statuses = static_cast<Status*>(scratch);
  cudaMemset(statuses, 0, (tiles + 1) * sizeof(Status));
  single_pass<kCompacts><<<tiles, kThreads>>>(in, out, n, statuses);
  return &statuses[tiles - 1].sums[1];
}

void scan(const unsigned* in, unsigned* out, int n, void* scratch) {
  launch<false>(in, out, n, scratch);
}

int compact(const unsigned* in, unsigned* out, int n, void* scratch) {
  int count = 0;
  cudaMemcpy(&count, launch<true>(in, out, n, scratch), sizeof(count), cudaMemcpyDeviceToHost);
  return count;
}
