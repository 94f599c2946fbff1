#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cassert>
#include <cstdio>
#include <cuda/pipeline>

#include "kernel.cuh"

namespace cg = cooperative_groups;

KERNEL(collatz) {
  int steps = 0;
  for (int n = own_index() + 1; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  out[own_index()] = steps;
}

KERNEL(meets_after_divergence) {
  for (int i = 0; i < threadIdx.x % 5; ++i) atomicAdd(in + i, 1);
  out[threadIdx.x] = __activemask();
}

__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
KERNEL(recurses) { out[threadIdx.x] = fibonacci(threadIdx.x % 11); }

__device__ __noinline__ void double_in_place(int* value) { *value *= 2; }
__device__ __noinline__ void negate_in_place(int* value) { *value = -*value; }
KERNEL(calls_through_pointer) {
  int own = in[threadIdx.x];
  void (*const volatile function)(int*) = own % 2 == 0 ? double_in_place : negate_in_place;
  function(&own);
  out[threadIdx.x] = own;
}

KERNEL(barrier_under_guard) {
  if (threadIdx.x < 40) {
    in[threadIdx.x] = 0;
    __syncthreads();
  }
  out[threadIdx.x] = 1;
}

KERNEL(barrier_in_a_fold) {
  for (int half = 32; half > 0; half /= 2) {
    if (threadIdx.x >= half) continue;
    in[threadIdx.x] += in[threadIdx.x + half];
    __syncthreads();  // guarded
  }
  __syncthreads();
  out[threadIdx.x] = 1;
}

KERNEL(sums_across_two_warps) {
  __shared__ int slots[128];
  const auto pair = cg::tiled_partition<64>(cg::this_thread_block());
  slots[threadIdx.x] = in[threadIdx.x];
  pair.sync();
  out[own_index()] = cg::reduce(pair, slots[threadIdx.x ^ 33], cg::plus<int>());
}

KERNEL(returns_before_barrier) {
  if (threadIdx.x >= 40) return;
  in[threadIdx.x] += 1;
  __syncthreads();
  out[threadIdx.x] = in[39 - threadIdx.x];
}

KERNEL(shuffles_a_sum) {
  int sum = in[threadIdx.x];
  for (int half = 16; half > 0; half /= 2) sum += __shfl_down_sync(kFullMask, sum, half);
  if (threadIdx.x % 32 == 0) out[threadIdx.x / 32] = sum;
}

KERNEL(mask_leaves_out_caller) { out[threadIdx.x] = __shfl_sync(0xffff, in[threadIdx.x], 0); }

KERNEL(prints) { printf("%d: %5.2f %s %llx\n", threadIdx.x, in[3] / 2.0, "text", 1ULL << 40); }
KERNEL(asserts) { assert(in[threadIdx.x] < 5); }

KERNEL(never_released) {
  while (atomicCAS(in + 1, 0, 1) != 0) {
  }
}
KERNEL(counts_for_long) {
  for (unsigned i = 0; i < in[1000] * 1000000U; ++i) out[threadIdx.x] = in[i % 7];
}
KERNEL(halves_for_ever) {
  for (int half = blockDim.x; half >= 0; half /= 2) out[threadIdx.x] = in[half];
}
// Each runs long enough to be suspected, and then ends.
KERNEL(counts_in_the_upper_word) {
  const long long step = static_cast<long long>(in[1]) << 32;
  for (long long i = 0; i < 3000000 * step; i += step) out[threadIdx.x] = in[i >> 62];
}
KERNEL(counts_in_memory) {
  volatile int* const count = in + threadIdx.x;
  while (*count < 2000000) *count = *count + 1;
}
KERNEL(counts_in_a_rare_branch) {
  for (int i = 0, rounds = 0; rounds < 3; ++i) {
    if (i % 1000000 == in[999]) out[++rounds] = i;
  }
}

KERNEL(draws_jobs) {
  for (int job = atomicAdd(in, 1); job < 20000; job = atomicAdd(in, 1)) {
    int sum = 0;
    for (int i = 0; i < in[200]; ++i) sum += in[1 + (job + i) % 100];
    out[own_index()] = sum;
  }
}

KERNEL(lacks_instruction) {
  if (in[threadIdx.x] == 40) asm volatile("pmevent 1;");
}

template <bool kWaits>
__device__ void reverse_by_copy(const int* in, int* out) {
  __shared__ int tile[64];
  const auto slot = static_cast<unsigned>(__cvta_generic_to_shared(&tile[threadIdx.x]));
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(slot), "l"(in + threadIdx.x));
  if (kWaits) asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  if (!kWaits) asm volatile("cp.async.commit_group;" ::: "memory");
  out[threadIdx.x] = tile[63 - threadIdx.x];
}
KERNEL(copies_and_waits) { reverse_by_copy<true>(in, out); }
KERNEL(copies_without_waiting) { reverse_by_copy<false>(in, out); }

template <bool kWaits>
__device__ void reverse_by_pipeline(const int* in, int* out) {
  __shared__ int tiles[2][64];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const auto block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int i = 0; i < 5; ++i) {
    pipeline.producer_acquire();
    cuda::memcpy_async(block, tiles[i % 2], in + 64 * i, sizeof tiles[0], pipeline);
    pipeline.producer_commit();
    if (kWaits) pipeline.consumer_wait();
    out[320 * blockIdx.x + 64 * i + threadIdx.x] = tiles[i % 2][63 - threadIdx.x];
    pipeline.consumer_release();
  }
}
KERNEL(pipeline) { reverse_by_pipeline<true>(in, out); }
KERNEL(pipeline_without_waiting) { reverse_by_pipeline<false>(in, out); }
