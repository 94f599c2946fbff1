// Lab 14 at the speed of memory, whatever the rows' lengths, and with nothing kept between calls.
//
// There are only a few times as many blocks as the GPU holds. Each walks through one long share of
// the matrix, a tile of entries at a time, so the part of x that it needs tends to stay in its L1
// cache. For each tile, the threads work by rows, then by entries, then by rows again:
//
//   1. Mark each row's first entry as a head.
//   2. Multiply, and form running sums that start afresh at each head.
//   3. Pick up each row's sum at its last entry, and store it.
//
// A row that runs past the end of a share is stored by the block that finishes it. A second kernel
// adds what the earlier blocks had.
#include <algorithm>

#include "cuda_check.h"
#include "running_sums.cuh"
#include "shares.cuh"
#include "spmv.h"

namespace {

template <int threads, int quads, int blocks_per_sm>
struct Shape {
  static constexpr int kThreads = threads;
  static constexpr int kQuads = quads;  // runs of four entries, for each thread and tile
  static constexpr int kTile = 4 * quads * threads;
  static constexpr int kBlocksPerSm = blocks_per_sm;
};

// What a block has summed of the row in which its share ends.
struct Leftover {
  int row;
  float sum;
};

constexpr int kWaves = 4;  // so that an SM that is done early finds more to do
constexpr int kMostBlocks = 8192;
__device__ Leftover leftovers[kMostBlocks];

struct Quad {
  int4 columns;
  float4 values;
};

// Entries `first` to `first + 3`, with zeros for those from `end` on. Each is needed only once, so
// __ldcs tells the caches to drop it before any of x.
__device__ Quad load_quad(const int* columns, const float* values, int first, int end) {
  if (first + 4 <= end) {
    return {__ldcs(reinterpret_cast<const int4*>(columns + first)),
            __ldcs(reinterpret_cast<const float4*>(values + first))};
  }
  Quad quad = {};
  if (first < end) quad.columns.x = columns[first], quad.values.x = values[first];
  if (first + 1 < end) quad.columns.y = columns[first + 1], quad.values.y = values[first + 1];
  if (first + 2 < end) quad.columns.z = columns[first + 2], quad.values.z = values[first + 2];
  return quad;
}

__device__ float4 multiply(const Quad& quad, const float* x) {
  return {quad.values.x * __ldg(x + quad.columns.x), quad.values.y * __ldg(x + quad.columns.y),
          quad.values.z * __ldg(x + quad.columns.z), quad.values.w * __ldg(x + quad.columns.w)};
}

// The sum of a tile's entries from the head `first` to `last`. Running sums also start afresh with
// each strip, so this takes one from each strip that the entries touch.
__device__ float pick_up(const float* sums, int first, int last) {
  float sum = 0;
  for (int i = last; i >= first; i = (i & -kStrip) - 1) sum += sums[i];
  return sum;
}

template <typename S>
__global__ void __launch_bounds__(S::kThreads, S::kBlocksPerSm)
    spmv_kernel(const int* __restrict__ row_starts, const int* columns, const float* values,
                const float* x, float* y, int height, int entries, int share) {
  __shared__ Place ends[2];
  __shared__ unsigned heads[S::kTile / 4];  // a byte for each entry
  __shared__ float4 sums[S::kTile / 4];
  __shared__ float carry;  // the sum so far of the row in which the last tile ended
  const int t = threadIdx.x;

  if (t < 64) {
    const int step = min((blockIdx.x + t / 32) * share, height + entries);
    const Place place = find_place(row_starts, height, step);
    if (t % 32 == 0) ends[t / 32] = place;
  }
  for (int q = 0; q < S::kQuads; ++q) heads[q * S::kThreads + t] = 0;
  if (t == 0) carry = 0;
  __syncthreads();  // Everybody needs the share's ends, and may mark any head.
  const Place from = ends[0];
  const Place to = ends[1];

  int base = from.entry & -32;  // tiles start at a cache line
  Quad quads[S::kQuads];
  const auto load_tile = [&](int first) {
    for (int q = 0; q < S::kQuads; ++q) {
      quads[q] = load_quad(columns, values, first + 4 * (q * S::kThreads + t), to.entry);
    }
  };
  load_tile(base);

  int row = from.row;
  do {
    float4 products[S::kQuads];
    for (int q = 0; q < S::kQuads; ++q) products[q] = multiply(quads[q], x);
    load_tile(base + S::kTile);  // It travels while this tile is summed.

    const int tile_begin = max(base, from.entry);
    const int tile_end = min(base + S::kTile, to.entry);
    const auto first_of = [&](int r) { return max(row_starts[r], tile_begin) - base; };
    const auto last_of = [&](int r) { return min(row_starts[r + 1], tile_end) - 1 - base; };

    // Step 1 also finds the first row that this tile does not finish. The count is the barrier
    // that step 2 needs, before it reads `heads` and overwrites `sums`.
    int open_row = row;
    for (int finished = S::kThreads; finished == S::kThreads; open_row += finished) {
      const int r = open_row + t;
      const bool exists = r <= to.row && r < height;
      if (exists && first_of(r) <= last_of(r)) reinterpret_cast<char*>(heads)[first_of(r)] = 1;
      finished = __syncthreads_count(r < to.row && row_starts[r + 1] <= tile_end);
    }

    for (int q = 0; q < S::kQuads; ++q) {
      const int i = q * S::kThreads + t;
      sums[i] = running_sums(products[q], heads[i]);
      heads[i] = 0;
    }
    float sum = t == 0 ? carry : 0;
    __syncthreads();  // Step 3 reads other threads' sums, and overwrites `carry`.

    for (int r = row + t; r <= open_row && r < height; r += S::kThreads) {
      sum += pick_up(reinterpret_cast<const float*>(sums), first_of(r), last_of(r));
      if (r < open_row) {
        y[r] = sum;
      } else {
        carry = sum;
      }
      sum = 0;
    }
    row = open_row;
    base += S::kTile;
  } while (base < to.entry);

  __syncthreads();  // Any thread may have written `carry`.
  if (t == 0) leftovers[blockIdx.x] = {to.row, carry};
}

__global__ void add_leftovers(float* y, int height, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count && leftovers[i].row < height) atomicAdd(&y[leftovers[i].row], leftovers[i].sum);
}

template <typename S>
void launch(const int* row_starts, const int* columns, const float* values, const float* x,
            float* y, int height, int entries) {
  int device = 0;
  int sms = 0;
  CUDA_CHECK(cudaGetDevice(&device));
  CUDA_CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device));
  const int steps = height + entries;
  const int most_blocks = std::min(kWaves * sms * S::kBlocksPerSm, kMostBlocks);
  const int share = std::max((steps + most_blocks - 1) / most_blocks, S::kTile);
  const int blocks = (steps + share - 1) / share;
  spmv_kernel<S>
      <<<blocks, S::kThreads>>>(row_starts, columns, values, x, y, height, entries, share);
  add_leftovers<<<(blocks + 127) / 128, 128>>>(y, height, blocks);
  CUDA_CHECK(cudaGetLastError());
}

}  // namespace

void spmv(const int* row_starts, const int* columns, const float* values, const float* x, float* y,
          int height, int /*width*/, int entries) {
  launch<Shape<512, 1, 3>>(row_starts, columns, values, x, y, height, entries);
}
