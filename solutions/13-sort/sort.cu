// Lab 13: sorts keys a digit at a time, with a histogram and a scan for each digit.
#include "cuda_check.h"
#include "sort.h"

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / 32;
constexpr unsigned kAllLanes = 0xffffffff;

// The sum of the lower threads' values. All of the block's threads must call it.
__device__ unsigned sum_before(unsigned value) {
  unsigned sum = value;
  // BEGIN SOLUTION: Stage 1. Bring your block scan from lab 12, and make it safe to call twice.
  __shared__ unsigned warp_sums[kWarps];
  for (int distance = 1; distance < 32; distance *= 2) {
    const unsigned lower = __shfl_up_sync(kAllLanes, sum, distance);
    if (threadIdx.x % 32 >= distance) sum += lower;
  }
  if (threadIdx.x % 32 == 31) warp_sums[threadIdx.x / 32] = sum;
  __syncthreads();  // Each warp next reads what the lower ones wrote.
  for (int warp = 0; warp < threadIdx.x / 32; ++warp) sum += warp_sums[warp];
  __syncthreads();  // The next call overwrites that.
  // END SOLUTION
  return sum - value;
}

// `table` has a row for each digit and a column for each tile. Block d replaces each count in row d
// by the sum of those to its left, and sets totals[d] to the sum of the whole row.
__global__ void scan_rows(unsigned* table, int tiles, unsigned* totals) {
  // BEGIN SOLUTION: Stage 1. Give each thread a stretch of the row.
  unsigned* row = table + blockIdx.x * tiles;
  const int length = (tiles + kThreads - 1) / kThreads;
  const int first = threadIdx.x * length, end = min(first + length, tiles);
  unsigned sum = 0;
  for (int i = first; i < end; ++i) sum += row[i];
  sum = sum_before(sum);
  for (int i = first; i < end; ++i) {
    const unsigned count = row[i];
    row[i] = sum;
    sum += count;
  }
  if (threadIdx.x == kThreads - 1) totals[blockIdx.x] = sum;
  // END SOLUTION
}

// BEGIN SOLUTION: A kernel that counts each tile's digits into the table, and one that moves the
// tile's keys. Stage 1: a digit is a bit. Stage 2: it is a byte. Stage 3: sort the tile in shared
// memory, and store it from there.
constexpr int kDigits = 256;  // one for each thread
constexpr int kRounds = 16;
constexpr int kTile = kThreads * kRounds;

__device__ int digit_of(unsigned key, int shift) { return (key >> shift) % kDigits; }

// The key that this thread has in a round. Each warp takes a stretch of the tile, 32 keys a round.
// Keys past the end have the highest digit, so they stay at the end.
__device__ unsigned load_key(const unsigned* keys, int n, int round) {
  const int i = blockIdx.x * kTile + (threadIdx.x / 32 * kRounds + round) * 32 + threadIdx.x % 32;
  return i < n ? keys[i] : ~0U;
}

__global__ void count_digits(const unsigned* in, int n, int shift, unsigned* table) {
  __shared__ unsigned counts[kDigits];
  counts[threadIdx.x] = 0;
  unsigned keys[kRounds];
  for (int round = 0; round < kRounds; ++round) keys[round] = load_key(in, n, round);
  __syncthreads();
  for (const unsigned key : keys) atomicAdd(&counts[digit_of(key, shift)], 1);
  __syncthreads();
  table[threadIdx.x * gridDim.x + blockIdx.x] = counts[threadIdx.x];
}

// Gives the warp's keys the next free places for their digits, in the order of the lanes.
__device__ unsigned take_place(unsigned* next_places, int digit) {
  const int lane = threadIdx.x % 32;
  const unsigned peers = __match_any_sync(kAllLanes, digit);
  const unsigned place = next_places[digit] + __popc(peers & ((1U << lane) - 1));
  __syncwarp();  // All peers have read the counter before the last of them moves it on.
  if (peers >> lane == 1) next_places[digit] = place + 1;
  __syncwarp();
  return place;
}

__global__ void move_keys(const unsigned* in, unsigned* out, int n, int shift,
                          const unsigned* table, const unsigned* totals) {
  __shared__ unsigned places[kWarps][kDigits];  // each warp's counts, and then its next places
  __shared__ unsigned tile[kTile];
  __shared__ unsigned tile_to_out[kDigits];  // from a key's place in `tile` to its place in `out`
  const int warp = threadIdx.x / 32;
  const int own_digit = threadIdx.x;

  unsigned keys[kRounds];
  for (int round = 0; round < kRounds; ++round) keys[round] = load_key(in, n, round);
  for (auto& of_warp : places) of_warp[own_digit] = 0;
  __syncthreads();
  for (const unsigned key : keys) atomicAdd(&places[warp][digit_of(key, shift)], 1);
  __syncthreads();

  // In the tile, a key follows those with lower digits, and then the lower warps' with its own.
  unsigned count = 0;
  for (const auto& of_warp : places) count += of_warp[own_digit];
  unsigned place = sum_before(count);
  tile_to_out[own_digit] =
      sum_before(totals[own_digit]) + table[own_digit * gridDim.x + blockIdx.x] - place;
  for (auto& of_warp : places) {
    const unsigned warp_count = of_warp[own_digit];
    of_warp[own_digit] = place;
    place += warp_count;
  }
  __syncthreads();

  for (const unsigned key : keys) tile[take_place(places[warp], digit_of(key, shift))] = key;
  __syncthreads();

  // Neighbours in the tile mostly have the same digit, and so are neighbours in `out` too.
  const int size = min(kTile, n - blockIdx.x * kTile);
  for (int i = threadIdx.x; i < size; i += kThreads) {
    out[tile_to_out[digit_of(tile[i], shift)] + i] = tile[i];
  }
}
// END SOLUTION

void radix_sort(const unsigned* keys, unsigned* sorted, int n, int bits, void* scratch) {
  // BEGIN SOLUTION: Stage 1. Divide up the scratch, launch three kernels for each digit, and
  // check the launches. The last pass must write to `sorted`.
  if (n == 0) return;
  const int tiles = (n + kTile - 1) / kTile;
  unsigned* spare = static_cast<unsigned*>(scratch);
  unsigned* totals = spare + n;
  unsigned* table = totals + kDigits;
  const unsigned* in = keys;
  for (int shift = 0; shift < bits; shift += 8) {
    const int passes_left = (bits - shift) / 8;
    unsigned* out = passes_left % 2 == 1 ? sorted : spare;
    count_digits<<<tiles, kThreads>>>(in, n, shift, table);
    scan_rows<<<kDigits, kThreads>>>(table, tiles, totals);
    move_keys<<<tiles, kThreads>>>(in, out, n, shift, table, totals);
    in = out;
  }
  CUDA_CHECK(cudaGetLastError());
  // END SOLUTION
}
