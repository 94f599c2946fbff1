// loses: one tile; finding: race
// One lane moves a counter on while its peers may have yet to read it.
#include "sort.h"

__global__ void sort_with_a_warp(const unsigned* in, unsigned* out, int n) {
  __shared__ unsigned places[256];
  const int lane = threadIdx.x;
  for (int digit = lane; digit < 256; digit += 32) {
    places[digit] = 0;
    for (int i = 0; i < n; ++i) places[digit] += in[i] % 256 < digit;
  }
  __syncwarp();
  for (int i = lane; i - lane < n; i += 32) {
    const unsigned key = i < n ? in[i] : ~0U;
    const unsigned peers = __match_any_sync(0xffffffff, key % 256);
    const unsigned place = places[key % 256] + __popc(peers & ((1U << lane) - 1));
    if (peers >> lane == 1) places[key % 256] = place + 1;
    if (i < n) out[place] = key;
  }
}

void radix_sort(const unsigned* keys, unsigned* sorted, int n, int, void*) {
  sort_with_a_warp<<<1, 32>>>(keys, sorted, n);
}
