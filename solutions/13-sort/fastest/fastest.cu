// A radix sort that reads and writes the keys once for each byte, after Adinets and Merrill's
// Onesweep. A look-back, as in lab 12, takes the place of the table of counts and its scan.
#include "cuda_check.h"
#include "digits.cuh"
#include "look_back.cuh"
#include "rank.cuh"
#include "sort.h"

constexpr int kThreads = kDigits;
constexpr int kWarps = kThreads / 32;
constexpr int kBlocksPerSm = 3;
constexpr int kRounds = 32;
constexpr int kTile = kThreads * kRounds;

struct Pass {
  int byte;
  unsigned ordered_bits;  // keys that agree in these may trade places
  const unsigned* in;
  unsigned* out;
  const unsigned* totals;  // for each digit
  unsigned* statuses;      // for each tile and digit
  unsigned* next_tile;
};

__global__ __launch_bounds__(kThreads, kBlocksPerSm) void sweep(Pass pass, int n) {
  __shared__ unsigned places[kWarps][kDigits];  // each warp's counts, and then its next places
  __shared__ unsigned sorted[kTile];
  __shared__ unsigned sorted_to_out[kDigits];
  __shared__ unsigned warp_sums[2][kWarps];
  __shared__ int drawn_tile;
  const int warp = threadIdx.x / 32, own_digit = threadIdx.x;
  const Column column(pass.statuses, own_digit);

  if (threadIdx.x == 0) drawn_tile = atomicAdd(pass.next_tile, 1);
  for (auto& of_warp : places) of_warp[own_digit] = 0;
  __syncthreads();
  const int tile = drawn_tile;
  const int size = min(kTile, n - tile * kTile);

  // Keys past the end have the highest digit, so they stay at the end.
  const int first = tile * kTile + warp * kRounds * 32 + threadIdx.x % 32;
  const unsigned* own_keys = pass.in + first;
  unsigned keys[kRounds];
  if (size == kTile) {
    for (int k = 0; k < kRounds; ++k) keys[k] = own_keys[32 * k];
  } else {
    for (int k = 0; k < kRounds; ++k) keys[k] = first + 32 * k < n ? own_keys[32 * k] : ~0U;
  }

  // Counting comes before ranking, so that later tiles have the counts by the time they look back.
  for (const unsigned key : keys) atomicAdd(&places[warp][digit_of(key, pass.byte)], 1);
  __syncthreads();
  unsigned count = 0;
  for (const auto& of_warp : places) count += of_warp[own_digit];
  if (tile > 0) column.publish(tile, kOwnCount | count);

  const unsigned start = sum_before(count, warp_sums[0]);
  unsigned place = start;
  for (auto& of_warp : places) {
    const unsigned warp_count = of_warp[own_digit];
    of_warp[own_digit] = place;
    place += warp_count;
  }
  __syncthreads();

  // A key past the end must not trade places with a real one, unless the two are the same.
  const unsigned ordered_bits = size == kTile ? pass.ordered_bits : ~0U;
#pragma unroll
  for (unsigned key : keys) {
    // Otherwise nvcc keeps each key's counter's address from the counting, and spills registers.
    asm volatile("" : "+r"(key));
    sorted[take_place(places[warp], digit_of(key, pass.byte), key & ordered_bits)] = key;
  }

  const unsigned before =
      tile == 0 ? sum_before(pass.totals[own_digit], warp_sums[1]) : column.look_back(tile);
  column.publish(tile, kPrefix | (before + count));
  sorted_to_out[own_digit] = before - start;
  __syncthreads();

  const auto store = [&](int i) {
    const unsigned key = sorted[i];
    pass.out[sorted_to_out[digit_of(key, pass.byte)] + i] = key;
  };
  if (size == kTile) {
#pragma unroll
    for (int k = 0; k < kRounds; ++k) store(k * kThreads + threadIdx.x);
  } else {
    for (int i = threadIdx.x; i < size; i += kThreads) store(i);
  }
}

void radix_sort(const unsigned* keys, unsigned* sorted, int n, int bits, void* scratch) {
  if (n == 0) return;
  const int tiles = (n + kTile - 1) / kTile, passes = bits / 8;
  unsigned* totals = static_cast<unsigned*>(scratch);
  unsigned* next_tiles = totals + kMostPasses * kDigits;
  unsigned* statuses = next_tiles + kDigits;  // more than they need, to keep the rest aligned
  unsigned* spare = statuses + passes * tiles * kDigits;
  CUDA_CHECK(cudaMemsetAsync(scratch, 0, (spare - totals) * sizeof(unsigned)));

  constexpr int kCountingBlocks = 4 * 132;  // all that an H100 holds at once
  count_digits<<<min(tiles, kCountingBlocks), kCountingThreads>>>(keys, n, totals);
  for (int byte = 0; byte < passes; ++byte) {
    // When whole keys are sorted, later passes order the higher bytes, so a pass need only keep
    // the order of the lower ones. Among millions of keys, neighbours mostly agree in those.
    const Pass pass{.byte = byte,
                    .ordered_bits = bits == 32 ? (1U << 8 * byte) - 1 : ~0U,
                    .in = keys,
                    .out = (passes - byte) % 2 == 1 ? sorted : spare,
                    .totals = totals + byte * kDigits,
                    .statuses = statuses + byte * tiles * kDigits,
                    .next_tile = next_tiles + byte};
    sweep<<<tiles, kThreads>>>(pass, n);
    keys = pass.out;
  }
  CUDA_CHECK(cudaGetLastError());
}
