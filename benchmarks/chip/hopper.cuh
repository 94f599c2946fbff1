// Bulk copies and products by warpgroups, as functions. They need sm_90a.
#pragma once

#include <cstdint>

__device__ inline unsigned in_shared(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// An mbarrier that one thread's copies complete.
class Arrival {
 public:
  __device__ void start() {
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(in_shared(this)) : "memory");
    asm volatile("fence.proxy.async;" ::: "memory");
  }
  __device__ void expect(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(in_shared(this)),
                 "r"(bytes)
                 : "memory");
  }
  __device__ void copy(void* to, const void* from, unsigned bytes) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(in_shared(to)),
        "l"(from), "r"(bytes), "r"(in_shared(this))
        : "memory");
  }
  // Gives up in the end, so that a mistake cannot hang a card.
  __device__ void wait(unsigned phase) {
    unsigned is_over = 0;
#pragma unroll 1
    for (int tries = 0; is_over == 0; ++tries) {
      if (tries == 10'000) __trap();
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
          : "=r"(is_over)
          : "r"(in_shared(this)), "r"(phase % 2)
          : "memory");
    }
  }

 private:
  std::uint64_t word_;
};

// Of a matrix of halves, 16 terms deep and not swizzled.
__device__ inline std::uint64_t describe(const void* matrix) {
  return std::uint64_t{256 / 16} << 32 | 128 / 16 << 16 | (in_shared(matrix) & 0x3ffff) / 16;
}

__device__ inline void start_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

template <int Count>
__device__ void finish_products(float (&sums)[Count]) {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  for (float& sum : sums) asm volatile("" : "+f"(sum));
}

#define FOUR_SUMS(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define SIXTEEN_SUMS(i) FOUR_SUMS(i), FOUR_SUMS((i) + 4), FOUR_SUMS((i) + 8), FOUR_SUMS((i) + 12)

// 64 x 32 x 16.
__device__ inline void add_product(float (&sums)[16], const void* a, const void* b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, "
      "%9, %10, %11, %12, %13, %14, %15}, %16, %17, 1, 1, 1, 0, 0;"
      : SIXTEEN_SUMS(0)
      : "l"(describe(a)), "l"(describe(b)));
}

// 64 x 128 x 16.
__device__ inline void add_product(float (&sums)[64], const void* a, const void* b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, "
      "%9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, "
      "%27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, "
      "%45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, "
      "%63}, %64, %65, 1, 1, 1, 0, 0;"
      : SIXTEEN_SUMS(0), SIXTEEN_SUMS(16), SIXTEEN_SUMS(32), SIXTEEN_SUMS(48)
      : "l"(describe(a)), "l"(describe(b)));
}
