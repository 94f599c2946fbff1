// Each tile is sorted in shared memory by eight splits of one bit. The places at which its digits
// start then follow from comparing neighbours.
#include "scans.cuh"
#include "sort.h"

constexpr int kRun = 11;
constexpr int kTile = kThreads * kRun;

__global__ void histogram(const unsigned* in, int n, int shift, unsigned* table) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int k = 0; k < kRun; ++k) {
    const int i = blockIdx.x * kTile + k * kThreads + threadIdx.x;
    if (i < n) atomicAdd(&bins[in[i] >> shift & 255], 1);
  }
  __syncthreads();
  table[threadIdx.x * gridDim.x + blockIdx.x] = bins[threadIdx.x];
}

__device__ void split(unsigned* tile, int bit) {
  unsigned keys[kRun], zeros = 0;
  for (int k = 0; k < kRun; ++k) keys[k] = tile[threadIdx.x * kRun + k];
  for (const unsigned key : keys) zeros += ~key >> bit & 1;
  auto [next_zero, all_zeros] = block_sums(zeros);  // its barriers also end the reading
  unsigned next_one = all_zeros + threadIdx.x * kRun - next_zero;
  for (const unsigned key : keys) tile[key >> bit & 1 ? next_one++ : next_zero++] = key;
  __syncthreads();
}

__global__ void sort_and_scatter(const unsigned* in, unsigned* out, int n, int shift,
                                 const unsigned* table, const unsigned* totals) {
  __shared__ unsigned tile[kTile], offsets[256];
  const auto digit_at = [&](int i) { return tile[i] >> shift & 255; };
  const int t = threadIdx.x, first = blockIdx.x * kTile;
  for (int k = 0; k < kRun; ++k) {
    const int i = k * kThreads + t;
    tile[i] = first + i < n ? in[first + i] : ~0U;
  }
  offsets[t] = block_sums(totals[t]).before + table[t * gridDim.x + blockIdx.x];
  __syncthreads();
  for (int bit = shift; bit < shift + 8; ++bit) split(tile, bit);
  for (int i = t; i < kTile; i += kThreads) {
    if (i > 0 && digit_at(i) != digit_at(i - 1)) offsets[digit_at(i)] -= i;
  }
  __syncthreads();
  for (int i = t; i < kTile && first + i < n; i += kThreads) {
    out[offsets[digit_at(i)] + i] = tile[i];
  }
}

void radix_sort(const unsigned* keys, unsigned* sorted, int n, int bits, void* scratch) {
  const int tiles = n / kTile + 1;
  unsigned* spare = static_cast<unsigned*>(scratch);
  unsigned* totals = spare + n;
  unsigned* table = totals + 256;
  unsigned* buffers[] = {spare, sorted};
  for (int shift = 0; shift < bits; shift += 8) {
    unsigned* out = buffers[(bits - shift) / 8 % 2];
    histogram<<<tiles, kThreads>>>(keys, n, shift, table);
    scan_rows<<<256, kThreads>>>(table, tiles, totals);
    sort_and_scatter<<<tiles, kThreads>>>(keys, out, n, shift, table, totals);
    keys = out;
  }
}
