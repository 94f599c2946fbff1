// Kernels that synchronise through fences, flags, locks and named barriers. `in[0]` starts as 0.
#include <cuda/atomic>
#include <cuda/barrier>

#include "kernel.cuh"

KERNEL(volatile_total) { *static_cast<volatile int*>(in) += 1; }
KERNEL(volatile_maximum) {
  volatile int* const largest = in;
  if (own_index() > *largest) *largest = own_index();
}
KERNEL(volatile_bound_of_a_loop) {
  __shared__ volatile int length;
  if (threadIdx.x == 0) length = in[9];
  const int end = length;
  for (int i = threadIdx.x; i < end; i += 32) out[i] = in[i];
}
KERNEL(volatile_flag_in_shared_memory) {
  __shared__ volatile int is_ready;
  if (threadIdx.x == 0) is_ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) is_ready = 1;
  while (threadIdx.x == 0 && is_ready == 0) {
  }
}
KERNEL(block_scoped_total) { atomicAdd_block(in, 1); }

enum class Fence { right, never_runs, narrow, late };

template <Fence kFence>
__device__ void send_letter(int* in, int* out) {
  volatile int* const flag = in;
  volatile int* const letter = out;
  if (blockIdx.x == 0) {
    while (*flag == 0) {
    }
    out[1] = *letter;
    return;
  }
  *letter = 42;
  if (kFence == Fence::right || (kFence == Fence::never_runs && in[5] < 0)) __threadfence();
  if (kFence == Fence::narrow) __threadfence_block();
  *flag = 1;
  if (kFence == Fence::late) __threadfence();
}
KERNEL(letter) { send_letter<Fence::right>(in, out); }
KERNEL(letter_whose_fence_never_runs) { send_letter<Fence::never_runs>(in, out); }
KERNEL(letter_with_a_narrow_fence) { send_letter<Fence::narrow>(in, out); }
KERNEL(letter_with_a_late_fence) { send_letter<Fence::late>(in, out); }

template <bool kReaderFences>
__device__ void poll_for_block(int* in, int* out) {
  __shared__ int seen;
  if (blockIdx.x == 1) {
    out[threadIdx.x] = 7;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) atomicExch(in, 1);
    return;
  }
  do {
    __syncthreads();
    if (threadIdx.x == 0) seen = *static_cast<volatile int*>(in);
    __syncthreads();
  } while (seen == 0);
  if (kReaderFences) __threadfence();
  out[64 + threadIdx.x] = out[threadIdx.x];
}
KERNEL(one_thread_polls_for_its_block) { poll_for_block<true>(in, out); }
KERNEL(reads_after_a_wait_with_no_fence) { poll_for_block<false>(in, out); }

template <bool kReloads>
__device__ void poll_plainly(int* in, int* out) {
  if (blockIdx.x == 0) {
    out[0] = 42;
    __threadfence();
    atomicExch(in, 1);
    return;
  }
  while (*in == 0) {
    if (kReloads) __threadfence();
  }
  __threadfence();
  out[1] = out[0];
}
KERNEL(plain_poll) { poll_plainly<false>(in, out); }
KERNEL(plain_poll_with_a_fence) { poll_plainly<true>(in, out); }

KERNEL(last_block_resets_the_tickets) {
  if (atomicAdd(in, 1) == gridDim.x - 1) *in = 0;
}

KERNEL(unlocks_by_a_plain_store) {
  while (atomicCAS(in, 0, 1) != 0) {
  }
  __threadfence();
  in[1] += 1;
  __threadfence();
  *in = 0;
}

// The status and the value share a word, so no fence is needed.
KERNEL(looks_back) {
  volatile int* const totals = in + 512;
  constexpr int kReady = 1 << 20;
  int before = kReady;
  if (blockIdx.x > 0) {
    before = totals[blockIdx.x - 1];
    while (before < kReady) before = totals[blockIdx.x - 1];
  }
  totals[blockIdx.x] = before + 1;
  out[blockIdx.x] = before - kReady;
}

// Each block draws a tile, and adds up the earlier tiles' ones as far as the nearest prefix.
__device__ void look_back_from_drawn_tile(int* in, int* out, int words_for_sums) {
  constexpr int kOwnSum = -1, kPrefix = -2;
  volatile int* const states = in + 64;
  int* const own_sums = in + 128;
  int* const prefixes = own_sums + 64 * (words_for_sums - 1);
  const int tile = atomicAdd(in, 1);
  own_sums[tile] = 1;
  __threadfence();
  states[tile] = kOwnSum;
  int before = 0;
  for (int other = tile - 1, state = kOwnSum; other >= 0 && state == kOwnSum; --other) {
    while ((state = states[other]) >= 0) {
    }
    __threadfence();
    before += (state == kPrefix ? prefixes : own_sums)[other];
  }
  prefixes[tile] = before + 1;
  __threadfence();
  states[tile] = kPrefix;
  out[tile] = before;
}
KERNEL(looks_back_from_a_drawn_tile) { look_back_from_drawn_tile(in, out, 2); }
KERNEL(overwrites_its_own_sum) { look_back_from_drawn_tile(in, out, 1); }

// Like CUB's compaction in place, it overwrites what the block before it has read, with no fence.
template <bool kHasBarrier>
__device__ void shift_down(int* in) {
  volatile int* const done = in;
  int* const tiles = in + 64;
  const int value = tiles[own_index()];
  if (kHasBarrier) __syncthreads();
  if (threadIdx.x == 0) done[blockIdx.x] = -1;
  if (blockIdx.x == 0) return void(in[900 + threadIdx.x] = value);
  while (done[blockIdx.x - 1] != -1) {
  }
  tiles[own_index() - blockDim.x] = value;
}
KERNEL(shifts_down_in_place) { shift_down<true>(in); }
KERNEL(shifts_down_without_a_barrier) { shift_down<false>(in); }

KERNEL(stops_searching_once_found) {
  volatile int* const found = in;
  if (*found != 0) return;
  if (in[1 + own_index()] % 50 == 0) *found = 1;
}

KERNEL(inserts_into_a_table) {
  const int key = 1 + own_index() % 3;
  if (atomicCAS(in, 0, key) != 0) out[own_index()] = __ldca(in);
}

KERNEL(all_set_a_shared_variable) {
  __shared__ volatile int count;
  count = in[100 + blockIdx.x];
  out[own_index()] = count;
}

KERNEL(first_block_zeroes_the_total) {
  if (blockIdx.x == 0) atomicExch(in + 1, 0);
  atomicAdd(in + 1, 1);
}

KERNEL(notes_its_turn) { out[atomicAdd(in, 1)] = own_index(); }

KERNEL(all_blocks_meet) {
  cuda::atomic_ref<int, cuda::thread_scope_device> arrived(*in);
  arrived.fetch_add(1, cuda::memory_order_release);
  for (unsigned pause = 1; arrived.load(cuda::memory_order_acquire) < gridDim.x; ++pause) {
    __nanosleep(pause);
  }
}

KERNEL(gives_up_waiting) {
  int tries = 0;
  while (atomicAdd(in, 0) == 0 && tries < 20 * in[1000]) ++tries;
  out[0] = tries;
}

KERNEL(traps_if_it_waits_too_long) {
  for (int tries = 0; atomicAdd(in, 0) == 0; ++tries) {
    if (tries == 20000) __trap();
  }
}

KERNEL(waits_for_either_flag) {
  volatile int* const flags = in;
  if (blockIdx.x == 1) flags[0] = 5;
  while ((flags[0] != 5) & (flags[1] != 5)) {
  }
}

__device__ void meet(int number, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(number), "r"(threads) : "memory");
}
__device__ void arrive(int number, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(number), "r"(threads) : "memory");
}

template <bool kWaitsForRoom>
__device__ void produce_and_consume(const int* in, int* out) {
  __shared__ int box[32];
  int sum = 0;
  for (int round = 0; round < 4; ++round) {
    if (threadIdx.x < 32) {
      if (kWaitsForRoom && round > 0) meet(5, 96);
      box[threadIdx.x] = in[32 * round + threadIdx.x];
      arrive(1 + round, 96);
    } else {
      meet(1 + round, 96);
      sum += box[threadIdx.x % 32];
      if (kWaitsForRoom && round < 3) arrive(5, 96);
    }
  }
  out[threadIdx.x] = sum;
}
KERNEL(producer) { produce_and_consume<true>(in, out); }
KERNEL(producer_that_never_waits) { produce_and_consume<false>(in, out); }

KERNEL(barrier_counts_too_many) {
  if (threadIdx.x < 64) meet(1, 96);
}

KERNEL(memory_barrier_counts_too_many) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, blockDim.x + 1);
  __syncthreads();
  barrier.arrive_and_wait();
}
