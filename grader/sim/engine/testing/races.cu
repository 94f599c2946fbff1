#include "kernel.cuh"

template <bool kFirstBarrier, bool kSecondBarrier>
__device__ void sum_tiles(const int* in, int* out) {
  __shared__ int tile[64];
  int sum = 0;
  for (int first = 0; first < in[256]; first += 64) {
    tile[threadIdx.x] = in[first + threadIdx.x];
    if (kFirstBarrier) __syncthreads();
    for (int k = 0; k < 64; ++k) sum += tile[k];
    if (kSecondBarrier) __syncthreads();
  }
  out[own_index()] = sum;
}
KERNEL(tiles) { sum_tiles<true, true>(in, out); }
KERNEL(tiles_without_first_barrier) { sum_tiles<false, true>(in, out); }
KERNEL(tiles_without_second_barrier) { sum_tiles<true, false>(in, out); }

template <bool kSyncs>
__device__ void sum_in_warp(const int* in, int* out) {
  __shared__ volatile int sums[64];
  const int t = threadIdx.x;
  sums[t] = in[t];
  __syncthreads();
  for (int half = 32; half > 0 && t < 32; half /= 2) {
    if (t < half) sums[t] += sums[t + half];
    if (kSyncs) __syncwarp();
  }
  if (t == 0) out[0] = sums[0];
}
KERNEL(warp_sum) { sum_in_warp<true>(in, out); }
KERNEL(warp_sum_in_lockstep) { sum_in_warp<false>(in, out); }

template <bool kSyncs>
__device__ void rank_among_peers(const int* in, int* out) {
  __shared__ int next[2][4];
  int* const own = next[threadIdx.x / 32];
  const int lane = threadIdx.x % 32;
  if (lane < 4) own[lane] = 0;
  __syncwarp();
  for (int round = 0; round < in[2]; ++round) {
    const int digit = in[own_index() + round] % 4;
    const unsigned peers = __match_any_sync(~0U, digit);
    const int place = own[digit] + __popc(peers & ((1U << lane) - 1));
    // The reads are over by the time that a shuffle has their values.
    const int last_place = __shfl_sync(~0U, place, 31 - __clz(peers));
    if (lane == __ffs(peers) - 1) own[digit] = last_place + 1;
    if (kSyncs) __syncwarp();
    out[own_index()] = place;
  }
}
KERNEL(ranks) { rank_among_peers<true>(in, out); }
KERNEL(ranks_with_only_a_match_between) { rank_among_peers<false>(in, out); }

template <bool kWaitsForReaders>
__device__ void scan(const int* in, int* out) {
  __shared__ int partial[128];
  const int t = threadIdx.x;
  partial[t] = in[t];
  for (int back = 1; back < blockDim.x; back *= 2) {
    __syncthreads();
    const int earlier = t >= back ? partial[t - back] : 0;
    if (kWaitsForReaders) __syncthreads();
    partial[t] += earlier;
  }
  out[t] = partial[t];
}
KERNEL(scan_in_two_steps) { scan<true>(in, out); }
KERNEL(scan_in_place) { scan<false>(in, out); }

KERNEL(equal_tiles_without_second_barrier) {
  __shared__ int tile[64];
  int sum = 0;
  for (int round = 0; round < in[4]; ++round) {
    tile[threadIdx.x] = in[round] >= 0;
    __syncthreads();
    sum += tile[63 - threadIdx.x];
  }
  out[own_index()] = sum;
}

KERNEL(plain_total) { in[0] += own_index() + 1; }
KERNEL(atomic_total) { atomicAdd(in, own_index() + 1); }
KERNEL(same_flag) { in[5] = 1; }
KERNEL(same_value) { out[5] = in[7]; }
KERNEL(shift_in_place) { in[own_index()] = in[own_index() + 32]; }

KERNEL(column_each) {
  for (int row = 0; row < 16; ++row) in[threadIdx.x * 16 + row] += row;
}
KERNEL(overlapping_columns) {
  for (int row = 0; row < in[17 + 1000] - 1000; ++row) out[threadIdx.x * 16 + row] = threadIdx.x;
}

KERNEL(byte_each) { reinterpret_cast<char*>(in)[own_index()] += 1; }
KERNEL(byte_for_two) { reinterpret_cast<char*>(in)[own_index() / 2] = own_index() + 1; }

template <bool kWaitsForZeros, bool kWaitsForCounts>
__device__ void histogram(const int* in, int* out) {
  __shared__ int bins[64];
  bins[threadIdx.x] = 0;
  if (kWaitsForZeros) __syncthreads();
  for (int i = threadIdx.x; i < 256; i += 64) atomicAdd(&bins[in[i] * in[i] % 64], 1);
  if (kWaitsForCounts) __syncthreads();
  out[own_index()] = bins[threadIdx.x];
}
KERNEL(counts) { histogram<true, true>(in, out); }
KERNEL(counts_before_zeros) { histogram<false, true>(in, out); }
KERNEL(counts_read_early) { histogram<true, false>(in, out); }

KERNEL(zeroed_by_first_block) {
  if (own_index() == 0) in[1] = 0;
  __syncthreads();
  atomicAdd(in + 1, 1);
}

template <bool kFences>
__device__ void count_under_lock(int* in) {
  while (atomicCAS(in, 0, 1) != 0) {
  }
  if (kFences) __threadfence();
  in[1] += 1;
  if (kFences) __threadfence();
  atomicExch(in, 0);
}
KERNEL(lock) { count_under_lock<true>(in); }
KERNEL(lock_without_fences) { count_under_lock<false>(in); }

KERNEL(last_block_sums) {
  __shared__ bool is_last;
  out[own_index()] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(in, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last || threadIdx.x != 0) return;
  for (int i = 0; i < gridDim.x * blockDim.x; ++i) in[1] += out[i];
}

KERNEL(waits_for_later_block) {
  if (blockIdx.x == 1) {
    out[1] = 7;
    __threadfence();
    atomicExch(in, 1);
    return;
  }
  while (atomicAdd(in, 0) == 0) {
  }
  __threadfence();
  out[0] = out[1];
}

KERNEL(maximum_by_swaps) {
  for (int seen = in[0], found = -1; seen < own_index() && seen != found;) {
    found = seen;
    seen = atomicCAS(in, found, own_index());
  }
}

// nvcc lifts the load out of its `if`, so that every thread makes it.
KERNEL(hoisted_load) {
  __shared__ int first[1];
  int value = 0;
  if (threadIdx.x == 0) first[0] = in[3];
  __syncwarp(1U << threadIdx.x % 32);
  if (threadIdx.x == 0) value = first[0];
  out[threadIdx.x] = value;
}

// To the simulator, this load looks like one that nvcc has lifted out of an `&&`.
KERNEL(load_behind_a_condition) {
  __shared__ int tile[64];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const int other = tile[threadIdx.x ^ 1];
  out[own_index()] = (other < 40 & threadIdx.x > 0) ? 7 : in[900];
}

KERNEL(broadcast_without_barrier) {
  __shared__ int first;
  if (threadIdx.x == 0) first = in[100];
  out[threadIdx.x] = first;
}

// Lanes 0 and 2 share a byte, with lane 1 in the same word between them.
KERNEL(same_flag_in_bytes) {
  reinterpret_cast<bool*>(in)[threadIdx.x < 3 ? threadIdx.x % 2 : 8] = true;
}
