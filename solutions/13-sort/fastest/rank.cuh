// A key's place within its tile.
#pragma once

#include "digits.cuh"

constexpr unsigned kAllLanes = 0xffffffff;

// The sum of the lower threads' values, in a block with a thread for each digit. All must call it.
__device__ inline unsigned sum_before(unsigned value, unsigned (&warp_sums)[kDigits / 32]) {
  unsigned sum = value;
  for (int distance = 1; distance < 32; distance *= 2) {
    const unsigned lower = __shfl_up_sync(kAllLanes, sum, distance);
    if (threadIdx.x % 32 >= distance) sum += lower;
  }
  if (threadIdx.x % 32 == 31) warp_sums[threadIdx.x / 32] = sum;
  __syncthreads();
  for (int warp = 0; warp < kDigits / 32; ++warp) {
    if (warp < threadIdx.x / 32) sum += warp_sums[warp];
  }
  return sum - value;
}

// The lanes that have this lane's digit. __match_any_sync takes a turn for each different digit.
__device__ inline unsigned peers_of(unsigned digit) {
  unsigned peers = kAllLanes;
#pragma unroll
  for (int bit = 1; bit < kDigits; bit *= 2) {
    // Written in C++, this comes to twice the instructions.
    unsigned agreeing;
    asm volatile(
        "{ .reg .pred is_set;"
        "  and.b32 %0, %1, %2;"
        "  setp.ne.u32 is_set, %0, 0;"
        "  vote.sync.ballot.b32 %0, is_set, 0xffffffff;"
        "  @!is_set not.b32 %0, %0; }"
        : "=r"(agreeing)
        : "r"(digit), "r"(bit));
    peers &= agreeing;
  }
  return peers;
}

// Gives the warp's keys the next free places for their digits, in the order of the lanes. Lanes
// whose tags are all equal may be served in any order, which is much quicker.
__device__ inline unsigned take_place(unsigned* next_places, unsigned digit, unsigned tag) {
  __syncwarp();  // The last round's keys have taken theirs.
  if (__all_sync(kAllLanes, tag == __shfl_sync(kAllLanes, tag, 0))) {
    return atomicAdd(&next_places[digit], 1);
  }
  const int lane = threadIdx.x % 32;
  const unsigned peers = peers_of(digit);
  const unsigned rank = __popc(peers & ((1U << lane) - 1));
  const int last_peer = 31 - __clz(peers);
  unsigned first = 0;
  if (lane == last_peer) first = atomicAdd(&next_places[digit], rank + 1);
  return __shfl_sync(kAllLanes, first, last_peer) + rank;
}
