// Conformance kernels that take more than one instruction. A name that starts with `near` goes
// through the chip's approximate instructions, so may differ in the last places.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include "layout.h"

namespace cg = cooperative_groups;
namespace wmma = nvcuda::wmma;
using namespace gpulab::conformance;
using Bits = unsigned long long;

constexpr unsigned kFull = 0xffffffff;

struct Inputs {
  const Bits* table;

  __device__ unsigned thread() const { return blockIdx.x * blockDim.x + threadIdx.x; }
  __device__ unsigned lane() const { return threadIdx.x % 32; }
  __device__ Bits bits(Pool pool, unsigned operand = 0, unsigned shift = 0) const {
    return table[(pool * kOperands + operand) * kThreads + (thread() + shift) % kThreads];
  }
  __device__ unsigned u(unsigned operand = 0) const { return bits(i32, operand); }
  __device__ float f(unsigned operand = 0) const { return __uint_as_float(bits(f32, operand)); }
  __device__ double d(unsigned operand = 0) const {
    return __longlong_as_double(bits(f64, operand));
  }
  __device__ float m(unsigned i) const {
    return __uint_as_float(bits(moderate, i % 4, i / 4 * 37));
  }
};

__device__ Bits bits_of(float x) { return __float_as_uint(x); }
__device__ Bits bits_of(double x) { return __double_as_longlong(x); }
__device__ Bits bits_of(half x) { return __half_as_ushort(x); }
template <class T>
__device__ Bits bits_of(T x) {
  return x;
}

#define CASE(name, ...)                                           \
  extern "C" __global__ void name(const Bits* table, Bits* out) { \
    const Inputs in{table};                                       \
    out[in.thread()] = bits_of(__VA_ARGS__);                      \
  }

#define MATHS(name)                      \
  CASE(near_f32_##name, name##f(in.f())) \
  CASE(near_f64_##name, name(in.d()))
#define MATHS_OF_TWO(name)                        \
  CASE(near_f32_##name, name##f(in.f(), in.f(1))) \
  CASE(near_f64_##name, name(in.d(), in.d(1)))

// clang-format off
MATHS(exp) MATHS(exp2) MATHS(expm1) MATHS(log) MATHS(log10) MATHS(log1p) MATHS(sin) MATHS(cos)
MATHS(tan) MATHS(asin) MATHS(atan) MATHS(sinh) MATHS(tanh) MATHS(erf) MATHS(cbrt) MATHS(rsqrt)
MATHS(tgamma) MATHS(round) MATHS_OF_TWO(pow) MATHS_OF_TWO(atan2) MATHS_OF_TWO(hypot)
MATHS_OF_TWO(fmod)
    // clang-format on

    CASE(shuffle_index, __shfl_sync(kFull, in.u(), in.bits(small, 1)));
CASE(shuffle_in_eights, __shfl_sync(kFull, in.u(), in.bits(small, 1), 8));
CASE(shuffle_up, __shfl_up_sync(kFull, in.bits(i64), in.bits(small, 1), 16));
CASE(shuffle_down, __shfl_down_sync(kFull, in.u(), in.bits(small, 1), 16));
CASE(shuffle_butterfly, __shfl_xor_sync(kFull, in.u(), in.bits(small, 1), 4));
CASE(shuffle_in_both_arms, in.lane() % 3 == 0 ? __shfl_xor_sync(kFull, in.u(), 1) + 1
                                              : __shfl_xor_sync(kFull, in.u(1), 2) * 3);
CASE(ballot, __ballot_sync(kFull, in.u() & 1));
CASE(ballot_of_halves, __ballot_sync(0xffffU << (in.lane() & 16), in.u() & 2));
CASE(votes, __any_sync(kFull, in.u(1) & 1) + 2 * __all_sync(kFull, in.u(1) & 1) +
                4 * __uni_sync(kFull, in.u(1) & 2));
CASE(match_any, __match_any_sync(kFull, in.bits(i64) & 0x100000003));
CASE(reduce_sum, __reduce_add_sync(kFull, in.u()));
CASE(reduce_extremes, __reduce_min_sync(kFull, int(in.u())) ^ __reduce_max_sync(kFull, in.u(2)));
CASE(barrier_votes, __syncthreads_count(in.u() & 1) + 1000 * __syncthreads_and(in.u(1) != 5) +
                        2000 * __syncthreads_or(in.u() == 1));
CASE(tile_reduce,
     cg::reduce(cg::tiled_partition<8>(cg::this_thread_block()), in.m(0), cg::plus<float>()));
CASE(tile_scan, cg::inclusive_scan(cg::tiled_partition<32>(cg::this_thread_block()), in.u()));
CASE(labelled_groups,
     cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), in.u() % 3)
         .thread_rank());
CASE(packed_bytes,
     __vadd4(in.u(), in.u(1)) ^ __vmaxu4(in.u(), in.u(2)) ^ __vsub2(in.u(1), in.u(2)));

// Each thread works on a word of its own, so the order of the atomics does not matter.
template <class T, class Update>
__device__ Bits after_atomic(Bits* out, T first, Update update) {
  __shared__ Bits words[kBlockThreads];
  T* const in_shared = reinterpret_cast<T*>(&words[threadIdx.x]);
  T* const in_global = reinterpret_cast<T*>(out + blockIdx.x * blockDim.x + threadIdx.x);
  *in_shared = *in_global = first;
  const T old = update(in_shared);
  update(in_global);
  const T in_both[] = {*in_shared, *in_global, old};
  Bits hash = 0;
  for (const T value : in_both) hash = hash * 1000003 + (value == value ? bits_of(value) : 1);
  return hash;
}

#define ATOMIC(name, function, first, ...) \
  CASE(name, after_atomic(out, first, [&](auto* at) { return function(at, __VA_ARGS__); }))

ATOMIC(atomic_add, atomicAdd, in.u(), in.u(1));
ATOMIC(atomic_add_f32, atomicAdd, in.f(), in.f(1));
ATOMIC(atomic_add_f64, atomicAdd, in.d(), in.d(1));
ATOMIC(atomic_add_f16, atomicAdd, __ushort_as_half(in.bits(f16)),
       __ushort_as_half(in.bits(f16, 1)));
ATOMIC(atomic_min, atomicMin, int(in.u()), int(in.u(1)));
ATOMIC(atomic_max, atomicMax, in.bits(i64), in.bits(i64, 1));
ATOMIC(atomic_inc, atomicInc, in.u(), in.u(1));
ATOMIC(atomic_dec, atomicDec, in.u(), in.u(1));
ATOMIC(atomic_xor, atomicXor, in.bits(i64), in.bits(i64, 1));
ATOMIC(atomic_exchange, atomicExch, in.u(), in.u(1));
ATOMIC(atomic_swap_if, atomicCAS, in.u(), in.u(1), in.u(2));

template <class T>
__device__ T element(const Inputs& in, unsigned i) {
  // Odd blocks spread the exponents, to reach subnormals and the bits that alignment drops.
  const float value =
      ldexpf(in.m(i), blockIdx.x % 2 == 0 ? 0 : -int(in.bits(small, i % 4, i) % 24));
  return sizeof(T) == 1 ? T(int(value * 15)) : T(value);
}

// A warp's product, with every element of its result in the hash. The matrices pass through shared
// memory, so the fragments' layouts do not matter.
template <int M, int N, int K, class Operand, class Stored, class Sum, class LayoutA, class LayoutB,
          wmma::layout_t kLayoutC>
__device__ Bits wmma_product(const Inputs& in) {
  __shared__ alignas(32) Stored a[2][M * K], b[2][K * N];
  __shared__ alignas(32) Sum c[2][M * N];
  const unsigned warp = threadIdx.x / 32;
  if (warp >= 2) return 0;
  for (int i = 0; i < M * K / 32; ++i) a[warp][i * 32 + in.lane()] = element<Stored>(in, i);
  for (int i = 0; i < K * N / 32; ++i) b[warp][i * 32 + in.lane()] = element<Stored>(in, 16 + i);
  for (int i = 0; i < M * N / 32; ++i) c[warp][i * 32 + in.lane()] = element<Sum>(in, 32 + i);
  __syncwarp();
  wmma::fragment<wmma::matrix_a, M, N, K, Operand, LayoutA> left;
  wmma::fragment<wmma::matrix_b, M, N, K, Operand, LayoutB> right;
  wmma::fragment<wmma::accumulator, M, N, K, Sum> sum;
  const int c_stride = kLayoutC == wmma::mem_row_major ? N : M;
  wmma::load_matrix_sync(left, a[warp], std::is_same_v<LayoutA, wmma::row_major> ? K : M);
  wmma::load_matrix_sync(right, b[warp], std::is_same_v<LayoutB, wmma::row_major> ? N : K);
  wmma::load_matrix_sync(sum, c[warp], c_stride, kLayoutC);
  wmma::mma_sync(sum, left, right, sum);
  wmma::store_matrix_sync(c[warp], sum, c_stride, kLayoutC);
  __syncwarp();
  Bits hash = 0;
  for (int i = 0; i < M * N / 32; ++i) hash = hash * 1000003 + bits_of(c[warp][i * 32 + in.lane()]);
  return hash;
}

using Rows = wmma::row_major;
using Columns = wmma::col_major;
using Bfloat = __nv_bfloat16;
constexpr auto kByRows = wmma::mem_row_major;
constexpr auto kByColumns = wmma::mem_col_major;

CASE(wmma_f16, wmma_product<16, 16, 16, half, half, float, Rows, Columns, kByRows>(in));
CASE(wmma_f16_transposed,
     wmma_product<16, 16, 16, half, half, float, Columns, Rows, kByColumns>(in));
CASE(wmma_f16_tall, wmma_product<32, 8, 16, half, half, float, Rows, Rows, kByRows>(in));
CASE(wmma_f16_wide, wmma_product<8, 32, 16, half, half, float, Columns, Columns, kByRows>(in));
CASE(wmma_f16_sums, wmma_product<16, 16, 16, half, half, half, Rows, Rows, kByColumns>(in));
CASE(wmma_bf16, wmma_product<16, 16, 16, Bfloat, Bfloat, float, Rows, Rows, kByRows>(in));
CASE(wmma_tf32,
     wmma_product<16, 16, 8, wmma::precision::tf32, float, float, Rows, Rows, kByRows>(in));
CASE(wmma_f64, wmma_product<8, 8, 4, double, double, double, Rows, Rows, kByRows>(in));
CASE(wmma_s8, wmma_product<16, 16, 16, signed char, signed char, int, Rows, Rows, kByRows>(in));

template <class T>
__device__ unsigned operand_register(const Inputs& in, unsigned i) {
  T elements[4 / sizeof(T)];
  for (unsigned j = 0; j < 4 / sizeof(T); ++j) elements[j] = element<T>(in, 2 * i + j);
  unsigned bits;
  memcpy(&bits, elements, sizeof bits);
  return bits;
}

// `make(i)` gives the i-th register of A and B. The result holds two of the lane's four sums.
#define MMA(name, instruction, operands, make)                                                 \
  CASE(name, [&] {                                                                             \
    float c[4] = {element<float>(in, 20), element<float>(in, 21), in.m(22), 0};                \
    asm("mma.sync.aligned." instruction " {%0,%1,%2,%3}, " operands ", {%0,%1,%2,%3};"         \
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                                       \
        : "r"(make(0)), "r"(make(1)), "r"(make(2)), "r"(make(3)), "r"(make(4)), "r"(make(5))); \
    const bool odd = threadIdx.x / 32 % 2 == 1;                                                \
    return bits_of(odd ? c[0] : c[1]) << 32 | bits_of(odd ? c[3] : c[2]);                      \
  }())
#define DEEP "{%4,%5,%6,%7}, {%8,%9}"
#define SHALLOW "{%4,%5}, {%8}"
#define HALVES(i) operand_register<half>(in, i)
#define BFLOATS(i) operand_register<Bfloat>(in, i)
#define FLOATS(i) operand_register<float>(in, i)
#define EDGES(i) unsigned(in.bits(f16x2, (i) % 4, (i) * 5))

MMA(mma_f16, "m16n8k16.row.col.f32.f16.f16.f32", DEEP, HALVES);
MMA(mma_f16_shallow, "m16n8k8.row.col.f32.f16.f16.f32", SHALLOW, HALVES);
MMA(mma_f16_edges, "m16n8k16.row.col.f32.f16.f16.f32", DEEP, EDGES);
MMA(mma_bf16, "m16n8k16.row.col.f32.bf16.bf16.f32", DEEP, BFLOATS);
MMA(mma_tf32, "m16n8k8.row.col.f32.tf32.tf32.f32", DEEP, FLOATS);
MMA(mma_tf32_shallow, "m16n8k4.row.col.f32.tf32.tf32.f32", SHALLOW, FLOATS);

// Copies 16 bytes for each thread, only some of them real, and reads them back as four matrices.
__device__ Bits copy_and_load_matrices(const Inputs& in, bool transposed) {
  __shared__ uint4 rows[kBlockThreads];
  const auto own = static_cast<unsigned>(__cvta_generic_to_shared(&rows[threadIdx.x]));
  const auto other =
      static_cast<unsigned>(__cvta_generic_to_shared(&rows[threadIdx.x * 5 % kBlockThreads]));
  const Bits* source = in.table + i64 * kOperands * kThreads + 2 * in.thread();
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(own), "l"(source),
               "r"(min(16U, in.thread() % 40)));
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  unsigned r[4];
  if (transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"(other));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"(other));
  }
  return Bits(r[0] + 3 * r[1]) << 32 | (r[2] + 3 * r[3]);
}

CASE(load_matrices, copy_and_load_matrices(in, false));
CASE(load_matrices_transposed, copy_and_load_matrices(in, true));
