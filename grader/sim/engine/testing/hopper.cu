// Bulk copies, mbarriers and wgmma, as they are used and misused.
#include <cuda_fp16.h>

#include "hopper.cuh"
#include "mistakes.h"

#define IS(name) (mistake == Mistake::name)

#define WAIT(barrier, parity) while (!(barrier).is_over(parity))
#define LOAD(to, from, bytes, barrier)                                                             \
  asm volatile(                                                                                    \
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" :: \
          "r"(in_shared(to)),                                                                      \
      "l"(from), "r"(bytes), "r"(in_shared(&(barrier)))                                            \
      : "memory")
#define STORE(to, from, bytes)                                                                     \
  asm volatile(                                                                                    \
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;" :: \
          "l"(to),                                                                                 \
      "r"(in_shared(from)), "r"(bytes)                                                             \
      : "memory")

constexpr int kPasses = 4;
constexpr int kPass = 64;  // elements, and threads

extern "C" __global__ void reverse_loaded(Mistake mistake, const int* in, int* out) {
  __shared__ alignas(16) int tile[kPass + 4];
  __shared__ Barrier full;
  const int t = threadIdx.x;
  if (t == 0 && !IS(no_start)) full.start(IS(fewer_arrivals) ? 2 : 1);
  __syncthreads();
  for (int pass = 0; pass < kPasses; ++pass) {
    const int first = (blockIdx.x * kPasses + pass) * kPass;
    const int bytes = 4 * kPass + (IS(odd_size) ? 8 : 0);
    if (t == 0) {
      full.arrive_expecting(bytes + (IS(more_bytes) ? 16 : 0) - (IS(fewer_bytes) ? 16 : 0));
      if (IS(more_arrivals)) full.arrive();
      LOAD(tile + IS(odd_address), in + first + (IS(past_the_end) ? 8 : 0), bytes, full);
      if (IS(overwrites)) tile[3] = 0;
    }
    if (IS(no_wait)) {
      __syncthreads();
    } else if (!IS(only_first_waits) || t == 0) {
      WAIT(full, pass % 2);
    }
    out[first + t] = tile[kPass - 1 - t];
    __syncthreads();
  }
}

extern "C" __global__ void reverse_stored(Mistake mistake, const int* in, int* out) {
  __shared__ alignas(16) int tile[kPass];
  const int t = threadIdx.x;
  for (int pass = 0; pass < kPasses; ++pass) {
    const int first = (blockIdx.x * kPasses + pass) * kPass;
    tile[kPass - 1 - t] = in[first + t];
    if (!IS(no_fence)) fence_proxy();
    if (!IS(no_barrier)) __syncthreads();
    if (t == 0) {
      STORE(out + first + (IS(past_the_end) ? 4 : 0), tile, 4 * kPass);
      if (!IS(no_wait)) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    }
    if (!IS(only_first_waits)) __syncthreads();
  }
}

extern "C" __global__ void store_and_read_back(Mistake mistake, const int* in, int* out) {
  __shared__ alignas(16) int tile[kPass];
  tile[threadIdx.x] = in[threadIdx.x];
  fence_proxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    STORE(out, tile, 4 * kPass);
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    if (!IS(no_wait)) commit_and_wait_for_stores();
  }
  __syncthreads();
  out[kPass + threadIdx.x] = out[threadIdx.x];
}

// The size is rounded up to 16 bytes, as CUB does it.
extern "C" __global__ void load_rounded_up(Mistake mistake, const int* in, int* out) {
  __shared__ alignas(16) int tile[4];
  __shared__ Barrier full;
  full.start(1);
  full.arrive_expecting(16);
  LOAD(tile, in, 16, full);
  WAIT(full, 0);
  out[0] = tile[IS(past_the_end) ? 3 : 2];
}

// C = A B, for 64 x 16 of C in each block. Both factors lie along k. One warpgroup multiplies,
// while a thread of the next fills two stages in turn.
constexpr int kDepth = 64;

struct Stage {
  half a[64][kDepth];
  half b[16][kDepth];
};

extern "C" __global__ void multiply_staged(Mistake mistake, const __grid_constant__ CUtensorMap a,
                                           const __grid_constant__ CUtensorMap b, float* c,
                                           int passes) {
  extern __shared__ __align__(1024) Stage stages[];
  __shared__ Barrier full[2], empty[2];
  if (threadIdx.x < 2) full[threadIdx.x].start(1), empty[threadIdx.x].start(1);
  __syncthreads();
  if (threadIdx.x >= 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
    for (int pass = 0; pass < passes && threadIdx.x == 128; ++pass) {
      const int s = pass % 2;
      WAIT(empty[s], pass / 2 % 2 ^ 1);
      full[s].arrive_expecting(sizeof(Stage) - (IS(unset_column) ? sizeof(Stage::b) : 0));
      load_box(stages[s].a, &a, pass * kDepth, blockIdx.x * 64, &full[s]);
      if (!IS(unset_column)) load_box(stages[s].b, &b, pass * kDepth, 0, &full[s]);
    }
    return;
  }
  if (IS(lone_warp) && threadIdx.x >= 32) return;
  float d[8];
  for (int pass = 0; pass < passes; ++pass) {
    const int s = pass % 2;
    if (!IS(no_barrier) || threadIdx.x < 32) WAIT(full[s], pass / 2 % 2);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    for (int k = 0; k < kDepth; k += 16) {
      const u64 rows = descriptor(&stages[s].a[0][k], layout(0, IS(past_the_end) ? 4096 : 1024, 1));
      const u64 columns =
          descriptor(&stages[s].b[0][k], layout(0, 1024, 1)) + (IS(bad_descriptor) ? 4096 : 0);
      asm volatile(
          "{ .reg .pred p; setp.ne.b32 p, %10, 0; "
          "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 "  // multiplies
          "{%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, p, 1, 1, 0, 0; }"
          : EIGHT("+f", d, 0)
          : "l"(rows), "l"(columns), "r"(pass + k)
          : "memory");
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    // This pass's products go on while the last pass's stage is handed back.
    if (IS(early_release) && threadIdx.x == 0) empty[s].arrive();
    asm volatile("wgmma.wait_group.sync.aligned 1;" : EIGHT("+f", d, 0)::"memory");
    if (!IS(early_release) && threadIdx.x == 0 && pass > 0) empty[s ^ 1].arrive();
  }
  if (!IS(keeps_a_group))
    asm volatile("wgmma.wait_group.sync.aligned 0;" : EIGHT("+f", d, 0)::"memory");
  float* const own = c + (blockIdx.x * 64 + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4) * 16 +
                     threadIdx.x % 4 * 2;
  for (int i = 0; i < 8; ++i) own[i / 2 % 2 * 8 * 16 + i / 4 * 8 + i % 2] = d[i];
}

__device__ unsigned in_block(unsigned rank, const void* shared) {
  unsigned address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(in_shared(shared)), "r"(rank));
  return address;
}

__device__ void meet_as_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// Each of two blocks loads half of a tile for both, once both have handed the last one back.
extern "C" __global__ void __cluster_dims__(2)
    reverse_multicast(Mistake mistake, const int* in, int* out) {
  __shared__ alignas(16) int tile[kPass];
  __shared__ Barrier full, empty;
  const int t = threadIdx.x;
  const unsigned rank = blockIdx.x % 2;
  if (t == 0) full.start(1), empty.start(IS(early_release) ? 1 : 2);
  meet_as_cluster();
  for (int pass = 0; pass < kPasses; ++pass) {
    const int half = rank * kPass / 2;
    if (t == 0) {
      full.arrive_expecting(4 * kPass);
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
          "[%0], [%1], 128, [%2], 3;" ::"r"(in_shared(tile + half)),
          "l"(in + pass * kPass + half), "r"(in_shared(&full))
          : "memory");
    }
    WAIT(full, pass % 2);
    out[(blockIdx.x * kPasses + pass) * kPass + t] =
        tile[kPass - 1 - t] + blockIdx.x * kPasses * kPass;
    __syncthreads();
    if (t < 2 && (!IS(early_release) || t == rank)) {
      asm volatile(
          "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(in_block(t, &empty))
          : "memory");
    }
    if (t == 0) WAIT(empty, pass % 2);
  }
  meet_as_cluster();
}

// Each of two blocks sends the other its part in three ways: stored, copied, and added up.
extern "C" __global__ void __cluster_dims__(2) exchange(Mistake mistake, const int* in, int* out) {
  __shared__ alignas(16) int own[kPass], stored[kPass], copied[kPass], total;
  __shared__ Barrier full;
  const int t = threadIdx.x;
  const unsigned other = blockIdx.x % 2 ^ 1;
  const unsigned theirs = in_block(other, &full);
  if (t == 0) full.start(1), total = 0;
  own[t] = in[blockIdx.x * kPass + t];
  fence_proxy();
  meet_as_cluster();
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %2, [%3];"
      "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.s32 [%1], %2, "
      "[%3];" ::"r"(in_block(other, stored + t)),
      "r"(in_block(other, &total)), "r"(own[t]), "r"(theirs)
      : "memory");
  if (t == 0) {
    full.arrive_expecting(12 * kPass);
    asm volatile(
        "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 256, "
        "[%2];" ::"r"(in_block(other, copied)),
        "r"(in_shared(own)), "r"(theirs)
        : "memory");
  }
  if (IS(no_wait)) {
    meet_as_cluster();
  } else {
    WAIT(full, 0);
  }
  out[blockIdx.x * kPass + t] = stored[t] + copied[t] + total;
  meet_as_cluster();
}

// All the threads fill two stages in turn, and meet only in two steps, as in a `cuda::pipeline`.
extern "C" __global__ void reverse_in_stages(Mistake mistake, const int* in, int* out) {
  __shared__ int tiles[2][kPass];
  __shared__ Barrier full[2], empty[2];
  const int t = threadIdx.x;
  const int first = blockIdx.x * kPasses * kPass + t;
  if (t < 2) full[t].start(kPass), empty[t].start(kPass);
  __syncthreads();
  for (int pass = 0; pass <= kPasses; ++pass) {
    if (pass < kPasses) {
      const int s = pass % 2;
      if (!IS(no_barrier)) WAIT(empty[s], pass / 2 % 2 ^ 1);
      asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(in_shared(&tiles[s][t])),
                   "l"(in + first + pass * kPass)
                   : "memory");
      if (!IS(keeps_a_group))
        asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(in_shared(&full[s]))
                     : "memory");
      full[s].arrive();
    }
    if (pass == 0) continue;
    const int s = (pass - 1) % 2;
    if (!IS(no_wait)) WAIT(full[s], (pass - 1) / 2 % 2);
    if (IS(early_release)) empty[s].arrive();
    out[first + (pass - 1) * kPass] = tiles[s][kPass - 1 - t];
    if (!IS(early_release)) empty[s].arrive();
  }
}
