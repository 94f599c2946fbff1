// Stage 1: a pass for each bit. It is two compactions at once, of the zeros and of the ones.
#include "scans.cuh"
#include "sort.h"

__global__ void count_bits(const unsigned* in, int n, int shift, unsigned* table) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  const int ones = __syncthreads_count(i >= n || (in[i] >> shift & 1));
  if (threadIdx.x == 0) {
    table[blockIdx.x] = kThreads - ones;
    table[gridDim.x + blockIdx.x] = ones;
  }
}

__global__ void move_keys(const unsigned* in, unsigned* out, int n, int shift,
                          const unsigned* table, const unsigned* totals) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  const unsigned key = i < n ? in[i] : ~0U;
  const unsigned bit = key >> shift & 1;
  const unsigned ones_before = sum_before(bit);
  const unsigned with_lower_digit = bit ? totals[0] : 0;
  const unsigned in_earlier_tiles = table[bit * gridDim.x + blockIdx.x];
  const unsigned rank = bit ? ones_before : threadIdx.x - ones_before;
  if (i < n) out[with_lower_digit + in_earlier_tiles + rank] = key;
}

void radix_sort(const unsigned* keys, unsigned* sorted, int n, int bits, void* scratch) {
  if (n == 0) return;
  const int tiles = (n + kThreads - 1) / kThreads;
  unsigned* spare = static_cast<unsigned*>(scratch);
  unsigned* totals = spare + n;
  unsigned* table = totals + 2;
  const unsigned* in = keys;
  for (int shift = 0; shift < bits; ++shift) {
    unsigned* out = (bits - shift) % 2 == 1 ? sorted : spare;
    count_bits<<<tiles, kThreads>>>(in, n, shift, table);
    scan_rows<<<2, kThreads>>>(table, tiles, totals);
    move_keys<<<tiles, kThreads>>>(in, out, n, shift, table, totals);
    in = out;
  }
}
