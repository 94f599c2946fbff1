// A scan at nearly the speed of a copy, for Hopper. A compaction is the same single pass.
//
// A tile waits in registers while its block looks back, and the memory must not stand idle
// meanwhile. So tiles are large, which makes look-backs few, and each block asks L2 for a tile that
// a later block will load.
#include <initializer_list>

#include "cuda_check.h"
#include "look_back.cuh"
#include "scan.h"

constexpr int kThreads = 128;
constexpr int kWarps = kThreads / 32;
constexpr int kBlocksPerSm = 5;
constexpr int kRows = 16;     // for each warp, one after another
constexpr int kRow = 32 * 4;  // a lane loads four values at once
constexpr int kTile = kWarps * kRows * kRow;
constexpr int kTilesAhead = 128;

// The two jobs differ in what a value adds to the running sum, and in what is then stored.
struct Scan {
  __device__ static unsigned weight(unsigned value) { return value; }

  __device__ static void store(unsigned* out, int i, int n, uint4 quad, unsigned before) {
    quad.x += before;
    quad.y += quad.x;
    quad.z += quad.y;
    quad.w += quad.z;
    if (i + 3 < n) {
      *reinterpret_cast<uint4*>(out + i) = quad;
    } else {
      if (i < n) out[i] = quad.x;
      if (i + 1 < n) out[i + 1] = quad.y;
      if (i + 2 < n) out[i + 2] = quad.z;
    }
  }
};

struct Compaction {
  __device__ static unsigned weight(unsigned value) { return value != 0; }

  __device__ static void store(unsigned* out, int, int, uint4 quad, unsigned before) {
    for (const unsigned value : {quad.x, quad.y, quad.z, quad.w}) {
      if (value != 0) out[before++] = value;
    }
  }
};

template <class Job>
__device__ unsigned weight_of(uint4 quad) {
  return Job::weight(quad.x) + Job::weight(quad.y) + Job::weight(quad.z) + Job::weight(quad.w);
}

__device__ unsigned warp_scan(unsigned value) {
  for (int distance = 1; distance < 32; distance *= 2) {
    const unsigned lower = __shfl_up_sync(kAllLanes, value, distance);
    if (threadIdx.x % 32 >= distance) value += lower;
  }
  return value;
}

__device__ void prefetch_tile(const unsigned* in, int n, int tile) {
  if (tile >= n / kTile) return;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(
                   __cvta_generic_to_global(in + tile * kTile)),
               "n"(kTile * sizeof(unsigned)));
}

template <class Job>
__global__ __launch_bounds__(kThreads, kBlocksPerSm) void single_pass(const unsigned* in,
                                                                      unsigned* out, int n,
                                                                      Status* statuses,
                                                                      int* next_tile) {
  __shared__ int tile;
  __shared__ unsigned warp_sums[kWarps];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  if (threadIdx.x == 0) {
    prefetch_tile(in, n, blockIdx.x + kTilesAhead);
    tile = atomicAdd(next_tile, 1);
  }
  __syncthreads();

  const int first = tile * kTile + warp * kRows * kRow + lane * 4;
  uint4 quads[kRows];
  if (tile < n / kTile) {
    for (int row = 0; row < kRows; ++row) {
      quads[row] = *reinterpret_cast<const uint4*>(in + first + row * kRow);
    }
  } else {
    const auto at = [&](int i) { return i < n ? in[i] : 0; };
    for (int row = 0, i = first; row < kRows; ++row, i += kRow) {
      quads[row] = {at(i), at(i + 1), at(i + 2), at(i + 3)};
    }
  }

  // Later tiles wait for this one's sum, so it comes first, and the scan of the rows last.
  unsigned sum = 0;
  for (const uint4& quad : quads) sum += weight_of<Job>(quad);
  sum = __reduce_add_sync(kAllLanes, sum);
  if (lane == 0) warp_sums[warp] = sum;
  __syncthreads();
  if (warp == 0) {
    const unsigned own = lane < kWarps ? warp_sums[lane] : 0;
    const unsigned through = warp_scan(own);
    const unsigned before_tile = look_back(statuses, tile, __shfl_sync(kAllLanes, through, 31));
    if (lane < kWarps) warp_sums[lane] = before_tile + through - own;
  }
  __syncthreads();

  unsigned before_row = warp_sums[warp];
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    const unsigned own = weight_of<Job>(quads[row]);
    const unsigned through = warp_scan(own);
    Job::store(out, first + row * kRow, n, quads[row], before_row + through - own);
    before_row += __shfl_sync(kAllLanes, through, 31);
  }
}

// Returns where the total will be.
template <class Job>
const unsigned* launch(const unsigned* in, unsigned* out, int n, void* scratch) {
  const int tiles = (n + kTile - 1) / kTile;
  Status* statuses = static_cast<Status*>(scratch);
  int* next_tile = reinterpret_cast<int*>(statuses + tiles);
  CUDA_CHECK(cudaMemsetAsync(scratch, 0, tiles * sizeof(Status) + sizeof(int)));
  single_pass<Job><<<tiles, kThreads>>>(in, out, n, statuses, next_tile);
  CUDA_CHECK(cudaGetLastError());
  return &statuses[tiles - 1].sum;
}

void scan(const unsigned* in, unsigned* out, int n, void* scratch) {
  if (n > 0) launch<Scan>(in, out, n, scratch);
}

int compact(const unsigned* in, unsigned* out, int n, void* scratch) {
  if (n == 0) return 0;
  const unsigned* total = launch<Compaction>(in, out, n, scratch);
  int count = 0;
  CUDA_CHECK(cudaMemcpy(&count, total, sizeof(count), cudaMemcpyDeviceToHost));
  return count;
}
