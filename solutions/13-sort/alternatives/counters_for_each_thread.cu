// Digits of 4 bits. Each thread counts a run of keys in counters of its own, and a scan of all the
// counters ranks them, with no votes.
#include "scans.cuh"
#include "sort.h"

constexpr int kDigits = 16;
constexpr int kRun = 15;
constexpr int kTile = kThreads * kRun;

__global__ void upsweep(const unsigned* in, int n, int shift, unsigned* table) {
  __shared__ unsigned bins[kDigits];
  unsigned long long nibbles = 0;  // a counter for each digit; 15 keys cannot overflow one
  for (int k = 0; k < kRun; ++k) {
    const int i = blockIdx.x * kTile + k * kThreads + threadIdx.x;
    nibbles += 1ULL << ((i < n ? in[i] : ~0U) >> shift) % kDigits * 4;
  }
  if (threadIdx.x < kDigits) bins[threadIdx.x] = 0;
  __syncthreads();
  for (int k = 0; k < kDigits; ++k) {
    const int digit = (threadIdx.x + k) % kDigits;
    atomicAdd(&bins[digit], nibbles >> digit * 4 & 15);
  }
  __syncthreads();
  if (threadIdx.x < kDigits) table[threadIdx.x * gridDim.x + blockIdx.x] = bins[threadIdx.x];
}

__global__ void downsweep(const unsigned* in, unsigned* out, int n, int shift,
                          const unsigned* table, const unsigned* totals) {
  __shared__ unsigned tile[kTile], counters[kDigits * kThreads / 32 * 33], to_out[kDigits];
  const auto counter = [&](int i) -> unsigned& { return counters[i + i / 32]; };
  const auto digit = [&](unsigned key) { return (key >> shift) % kDigits; };
  const int t = threadIdx.x, first = blockIdx.x * kTile;

  for (int k = 0; k < kRun; ++k) {
    const int i = k * kThreads + t;
    tile[i] = first + i < n ? in[first + i] : ~0U;
  }
  for (int d = 0; d < kDigits; ++d) counter(d * kThreads + t) = 0;
  __syncthreads();
  unsigned keys[kRun];
  for (int k = 0; k < kRun; ++k) keys[k] = tile[t * kRun + k];
  for (const unsigned key : keys) ++counter(digit(key) * kThreads + t);
  __syncthreads();

  unsigned counts[kDigits], sum = 0;
  for (int i = 0; i < kDigits; ++i) sum += counts[i] = counter(t * kDigits + i);
  sum = block_sums(sum).before;
  for (int i = 0; i < kDigits; ++i) {
    counter(t * kDigits + i) = sum;
    sum += counts[i];
  }
  __syncthreads();

  if (t < kDigits) {
    unsigned start = table[t * gridDim.x + blockIdx.x];
    for (int d = 0; d < kDigits; ++d) start += d < t ? totals[d] : 0;
    to_out[t] = start - counter(t * kThreads);
  }
  __syncthreads();
  for (const unsigned key : keys) tile[counter(digit(key) * kThreads + t)++] = key;
  __syncthreads();
  for (int i = t; i < kTile && first + i < n; i += kThreads) {
    out[to_out[digit(tile[i])] + i] = tile[i];
  }
}

void radix_sort(const unsigned* keys, unsigned* sorted, int n, int bits, void* scratch) {
  const int tiles = n / kTile + 1;
  unsigned* spare = static_cast<unsigned*>(scratch);
  unsigned* totals = spare + n;
  unsigned* table = totals + kDigits;
  for (int shift = 0; shift < bits; shift += 4) {
    unsigned* out = shift % 8 == 0 ? spare : sorted;
    upsweep<<<tiles, kThreads>>>(keys, n, shift, table);
    scan_rows<<<kDigits, kThreads>>>(table, tiles, totals);
    downsweep<<<tiles, kThreads>>>(keys, out, n, shift, table, totals);
    keys = out;
  }
}
