// A CPU's radix sort, on one block: each thread counts and moves one long stretch of the keys.
#include "sort.h"

constexpr int kThreads = 32;

__global__ void sort_by_byte(const unsigned* in, unsigned* out, int n, int shift) {
  __shared__ int places[256][kThreads];
  const int t = threadIdx.x, length = n / kThreads + 1;
  const int first = t * length, end = min(first + length, n);
  for (auto& row : places) row[t] = 0;
  for (int i = first; i < end; ++i) ++places[in[i] >> shift & 255][t];
  __syncthreads();
  if (t == 0) {
    int sum = 0;
    for (auto& row : places) {
      for (int& place : row) {
        const int count = place;
        place = sum;
        sum += count;
      }
    }
  }
  __syncthreads();
  for (int i = first; i < end; ++i) out[places[in[i] >> shift & 255][t]++] = in[i];
}

void radix_sort(const unsigned* keys, unsigned* sorted, int n, int bits, void* scratch) {
  for (int shift = 0; shift < bits; shift += 8) {
    unsigned* out = (bits - shift) / 8 % 2 == 1 ? sorted : static_cast<unsigned*>(scratch);
    sort_by_byte<<<1, kThreads>>>(keys, out, n, shift);
    keys = out;
  }
}
