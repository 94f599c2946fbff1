// Stage 2: a pass for each byte. Each warp has a counter for each digit, and ranks its own keys.
#include "scans.cuh"
#include "sort.h"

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
  const int warp = threadIdx.x / 32;
  const int own_digit = threadIdx.x;

  unsigned keys[kRounds];
  for (int round = 0; round < kRounds; ++round) keys[round] = load_key(in, n, round);
  for (auto& of_warp : places) of_warp[own_digit] = 0;
  __syncthreads();
  for (const unsigned key : keys) atomicAdd(&places[warp][digit_of(key, shift)], 1);
  __syncthreads();

  // A key follows those with lower digits, and then the earlier tiles' and warps' with its own.
  unsigned place = sum_before(totals[own_digit]) + table[own_digit * gridDim.x + blockIdx.x];
  for (auto& of_warp : places) {
    const unsigned warp_count = of_warp[own_digit];
    of_warp[own_digit] = place;
    place += warp_count;
  }
  __syncthreads();

  for (const unsigned key : keys) {
    place = take_place(places[warp], digit_of(key, shift));
    if (place < n) out[place] = key;
  }
}

void radix_sort(const unsigned* keys, unsigned* sorted, int n, int bits, void* scratch) {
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
}
