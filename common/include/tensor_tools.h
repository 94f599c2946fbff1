// For labs 08 and 16: a float's bits, PTX instructions that have no function, and scratch memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cuda_check.h"

// A float's size is from 2^(e - 127) to twice that, where e is this. For 0 it is 0.
__device__ inline unsigned exponent_bits(float x) { return __float_as_uint(x) >> 23 & 0xff; }

// For exponents from -126 to 127.
__device__ inline float power_of_two(int exponent) {
  return __uint_as_float((127u + exponent) << 23);
}

// Rounds to 11 bits, as a word for `mma`. __float_to_tf32 is slower, as it looks for infinities.
__device__ inline unsigned to_tf32(float x) { return (__float_as_uint(x) + 0x1000) & ~0x1fff; }

// x is hi + lo, to 22 bits or more.
__device__ inline void split_to_tf32(float x, unsigned& hi, unsigned& lo) {
  hi = to_tf32(x);
  lo = to_tf32(x - __uint_as_float(hi));
}

// d += a x b, by a whole warp: 16 rows by 8 columns, 8 words deep. A word is two FP16 values, or
// else one TF32 value. This is the instruction under wmma, and says which lane holds what. With
// g = lane / 4 and t = lane % 4:
//
//              word t  t + 4                word t  t + 4                column 2t  2t + 1
//   row g       a[0]   a[2]      column g    b[0]   b[1]      row g        d[0]     d[1]
//   row g + 8   a[1]   a[3]                                   row g + 8    d[2]     d[3]
template <bool kFp16>
__device__ void mma(float (&d)[4], const unsigned* a, const unsigned* b) {
#define MMA(form)                                                                       \
  asm("mma.sync.aligned." form " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                  \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
  if (kFp16) MMA("m16n8k16.row.col.f32.f16.f16.f32");
  if (!kFp16) MMA("m16n8k8.row.col.f32.tf32.tf32.f32");
#undef MMA
}

// Each lane of a warp points at a quad, 4 words, in shared memory. In r[i], lane l gets word l % 4
// of the quad that lane 8 * i + l / 4 points at.
__device__ inline void ldmatrix(unsigned (&r)[4], const void* quad) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(quad))));
}

// Like __pipeline_memcpy_async, for one word. Unless `exists`, it reads nothing and writes 0, so
// the edge of a matrix needs no branch.
__device__ inline void copy_or_zero(void* to, const void* from, bool exists) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;"
               :
               : "r"(address), "l"(from), "r"(exists ? 4 : 0));
}

// Device memory for the kernels of one call. After their launches, give it back with
// cudaFreeAsync(scratch, nullptr). It comes from the device's pool, which is told to keep it for
// the next call: cudaMalloc and cudaFree can take longer than a product.
template <typename T>
T* allocate_scratch(std::size_t bytes) {
  int device;
  cudaMemPool_t pool;
  std::uint64_t keep = UINT64_MAX;
  T* scratch;
  CUDA_CHECK(cudaGetDevice(&device));
  CUDA_CHECK(cudaDeviceGetDefaultMemPool(&pool, device));
  CUDA_CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  CUDA_CHECK(cudaMallocAsync(&scratch, bytes, nullptr));
  return scratch;
}
