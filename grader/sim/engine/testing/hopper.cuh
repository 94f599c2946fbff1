// Hopper's instructions as functions.
#pragma once

#include <cuda.h>

#include <cstdint>

using u64 = std::uint64_t;

__device__ inline unsigned in_shared(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

__device__ inline void fence_proxy() { asm volatile("fence.proxy.async;" ::: "memory"); }

struct Barrier {
  __device__ void start(unsigned arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(in_shared(this)), "r"(arrivals)
                 : "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(in_shared(this)) : "memory");
  }
  __device__ void arrive_expecting(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(in_shared(this)),
                 "r"(bytes)
                 : "memory");
  }
  __device__ bool is_over(unsigned parity) {
    unsigned over;
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
        : "=r"(over)
        : "r"(in_shared(this)), "r"(parity)
        : "memory");
    return over != 0;
  }

  u64 word;
};

__device__ inline void load_box(void* to, const CUtensorMap* map, int x, int y, Barrier* barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, "
      "%3}], [%4];" ::"r"(in_shared(to)),
      "l"(map), "r"(x), "r"(y), "r"(in_shared(barrier))
      : "memory");
}

__device__ inline void commit_and_wait_for_stores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

// `swizzle` is 0 for none, and 1, 2 or 3 for 128, 64 or 32 bytes.
__host__ __device__ constexpr u64 layout(u64 leading, u64 stride, u64 swizzle, u64 first_line = 0) {
  return leading / 16 << 16 | stride / 16 << 32 | first_line << 49 | swizzle << 62;
}
__device__ inline u64 descriptor(const void* matrix, u64 layout) {
  return layout | (in_shared(matrix) & 0x3ffff) / 16;
}

#define EIGHT(kind, d, i)                                                                     \
  kind(d[i]), kind(d[i + 1]), kind(d[i + 2]), kind(d[i + 3]), kind(d[i + 4]), kind(d[i + 5]), \
      kind(d[i + 6]), kind(d[i + 7])
