// Hopper's copy engine and warpgroup products, for the last sections of labs 08 and 16. They need
// an H100 or an H200, and nvcc's -gencode=arch=compute_90a,code=sm_90a.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "cuda_check.h"
#include "tensor_tools.h"

constexpr int kWarpgroup = 128;  // threads

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// The shuffle tells the compiler that all lanes agree, as wgmma's descriptors must.
__device__ inline int warpgroup_index() { return __shfl_sync(~0u, threadIdx.x / kWarpgroup, 0); }

// A warpgroup that only copies gives registers up, so that those which multiply can take them.
template <int kCount>
__device__ void shrink_registers_to() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kCount));
}
template <int kCount>
__device__ void grow_registers_to() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kCount));
}

// Goes between a thread's stores to shared memory and the barrier after which wgmma, or the copy
// engine, uses them.
__device__ inline void fence_async_proxy() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// An mbarrier, in shared memory. A phase ends once all arrivals, and all bytes that were announced,
// have come. Then the next begins.
class Barrier {
 public:
  __device__ void init(unsigned arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals)
                 : "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }
  __device__ void arrive_and_expect(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)),
                 "r"(bytes)
                 : "memory");
  }
  // Phases count from 0, and phase -1 has always ended. A miscount traps, and does not hang a card.
  __device__ void wait_for_end_of(unsigned phase) {
    for (int tries = 0; !has_ended(phase % 2); ++tries) {
      if (tries == 1 << 22) __trap();
    }
  }

 private:
  __device__ bool has_ended(unsigned parity) {
    unsigned ended;
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
        : "=r"(ended)
        : "r"(shared_address(this)), "r"(parity)
        : "memory");
    return ended != 0;
  }

  std::uint64_t state_;
};

// Stages that producers fill and consumers read, in turn. Both sides count their turns from 0.
template <class Stage, int kStages>
class Ring {
 public:
  // The whole block calls this, and gets a ring in its `extern __shared__` memory. `producers`
  // threads arrive at `filled` for each turn, and `consumer_warps` warps call `release`.
  __device__ static Ring& create(int producers, int consumer_warps) {
    extern __shared__ __align__(1024) unsigned char ring_bytes[];
    Ring& ring = *reinterpret_cast<Ring*>(ring_bytes);
    if (threadIdx.x < kStages) {
      ring.filled_[threadIdx.x].init(producers);
      ring.emptied_[threadIdx.x].init(consumer_warps);
      fence_async_proxy();
    }
    __syncthreads();
    return ring;
  }

  __device__ Stage& wait_until_empty(unsigned turn) {
    emptied_[turn % kStages].wait_for_end_of(turn / kStages - 1);
    return stages_[turn % kStages];
  }
  __device__ Barrier& filled(unsigned turn) { return filled_[turn % kStages]; }

  __device__ const Stage& wait_until_filled(unsigned turn) {
    filled(turn).wait_for_end_of(turn / kStages);
    return stages_[turn % kStages];
  }
  __device__ void release(unsigned turn) {
    if (threadIdx.x % 32 == 0) emptied_[turn % kStages].arrive();
  }

 private:
  Stage stages_[kStages];
  Barrier filled_[kStages], emptied_[kStages];
};

// Rows of A or columns of B, as wgmma reads them. Each line has 128 bytes, which are 8 quads. They
// are swizzled: quad q of line l lies at place q ^ l % 8, so that 8 lines' quads share no bank.
template <int kLines>
class alignas(1024) Tile {
 public:
  __device__ uint4& quad(unsigned line, unsigned q) { return quads_[line][q ^ line % 8]; }

  // Names quads q and q + 1 of the lines from `first_line` on, which is a multiple of 8.
  __device__ std::uint64_t descriptor(unsigned first_line, unsigned q) const {
    constexpr std::uint64_t kSwizzleOf128Bytes = 1ull << 62, kQuadsInEightLines = 64ull << 32;
    const unsigned start = shared_address(this) % (1 << 18) / 16 + 8 * first_line + q;
    return kSwizzleOf128Bytes | kQuadsInEightLines | start;
  }

 private:
  uint4 quads_[kLines][8];
};

// Describes a matrix to the copy engine, which cuts it into tiles of `tile_lines` lines and gives
// zeros past its edges. The address and `line_bytes` must be multiples of 16.
inline CUtensorMap map_of_tiles(void* matrix, unsigned lines, unsigned line_bytes,
                                unsigned tile_lines) {
  static const auto encode = [] {  // looked up, so that the program need not link with the driver
    void* function;
    CUDA_CHECK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                                cudaEnableDefault));
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
  }();
  const cuuint64_t sizes[] = {line_bytes / 4, lines}, strides[] = {line_bytes};
  const cuuint32_t box[] = {32, tile_lines}, steps[] = {1, 1};
  CUtensorMap map;
  const CUresult result =
      encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, matrix, sizes, strides, box, steps,
             CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
             CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  CUDA_CHECK(result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue);
  return map;
}

// One thread starts a tensor copy of the lines' `chunk`th 128 bytes. `barrier` counts the bytes.
template <int kLines>
__device__ void start_copy(Tile<kLines>& to, const CUtensorMap& map, int first_line, int chunk,
                           Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(&to)),
      "l"(&map), "r"(32 * chunk), "r"(first_line), "r"(shared_address(&barrier))
      : "memory");
}

// The same for an object that lies in global memory just as it should in shared memory.
template <class T>
__device__ void start_copy(T& to, const T& from, Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(&to)),
      "l"(__cvta_generic_to_global(&from)), "n"(sizeof(T)), "r"(shared_address(&barrier))
      : "memory");
}

// A warpgroup calls wgmma_begin, then wgmma any number of times, and then wgmma_finish. Each starts
// d = a x b, or d += a x b if `add`, for 64 rows and two quads: 16 FP16 terms, or 8 of TF32.
// Warp w has rows 16w to 16w + 15. For each 8 columns, 4 of d are laid out as those of `mma`.
__device__ inline void wgmma_begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

template <int kCount>
__device__ void wgmma_finish(float (&d)[kCount]) {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
  // Or the compiler could use the sums before the wait.
  for (float& sum : d) asm volatile("" : "+f"(sum));
}

#define SUMS_4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define FIRST_32                                                                           \
  "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23," \
  "%24,%25,%26,%27,%28,%29,%30,%31"
#define NEXT_32                                                                              \
  "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53," \
  "%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"

// 128 columns, from two descriptors.
template <bool kFp16>
__device__ void wgmma(float (&d)[64], std::uint64_t a, std::uint64_t b, bool add) {
#define WGMMA(form, options)                                                               \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %66, 0; wgmma.mma_async.sync.aligned." form \
               " {" FIRST_32 "," NEXT_32 "}, %64, %65, p, " options "; }"                  \
               : SUMS_16(0), SUMS_16(16), SUMS_16(32), SUMS_16(48)                         \
               : "l"(a), "l"(b), "r"(int{add}))
  if (kFp16) WGMMA("m64n128k16.f32.f16.f16", "1, 1, 0, 0");
  if (!kFp16) WGMMA("m64n128k8.f32.tf32.tf32", "1, 1");
#undef WGMMA
}

// 64 columns in TF32. A is in registers, laid out as that of `mma`.
__device__ inline void wgmma(float (&d)[32], const unsigned (&a)[4], std::uint64_t b, bool add) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %37, 0; wgmma.mma_async.sync.aligned.m64n64k8.f32.tf32.tf32"
      " {" FIRST_32 "}, {%32,%33,%34,%35}, %36, p, 1, 1; }"
      : SUMS_16(0), SUMS_16(16)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(int{add}));
}

#undef SUMS_4
#undef SUMS_16
#undef FIRST_32
#undef NEXT_32

// Splits 4 terms into TF32 hi and lo. They become quads q and q + 4 of a line, which so holds 16.
template <int kLines>
__device__ void store_split(Tile<kLines>& tile, int line, int q, const float (&terms)[4]) {
  unsigned hi[4], lo[4];
  for (int i = 0; i < 4; ++i) split_to_tf32(terms[i], hi[i], lo[i]);
  tile.quad(line, q) = {hi[0], hi[1], hi[2], hi[3]};
  tile.quad(line, q + 4) = {lo[0], lo[1], lo[2], lo[3]};
}
