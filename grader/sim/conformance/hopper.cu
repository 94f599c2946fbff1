// Prints a digest of what each of Hopper's own instructions computes. hopper_h200.txt has an
// H200's. Given a folder, it also writes each case's bytes there, to show where a digest went
// wrong.
//
//   nvcc -gencode=arch=compute_90a,code=sm_90a hopper.cu -lcuda
#include <cstdio>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "../engine/testing/hopper.cuh"

constexpr unsigned kWords = 8192;  // in each array, and in shared memory
constexpr unsigned kThreads = 128;

using Words = std::vector<unsigned>;

const char* folder = nullptr;
Words kept;  // the case's two arrays, and then its result
unsigned* input;
unsigned* output;

// Random floats, whose exponents differ only in the `kept` bits.
struct Numbers {
  const char* name;
  unsigned kept = ~0U;
  unsigned set = 0;
};
constexpr Numbers kAnyBits{"any"};

void prepare(Numbers in = kAnyBits, Numbers out = kAnyBits) {
  std::mt19937 random;
  for (const auto& [array, numbers] : {std::pair(input, in), std::pair(output, out)}) {
    Words words(kWords);
    for (unsigned& word : words) word = (random() & numbers.kept) | numbers.set;
    cudaMemcpy(array, words.data(), kWords * 4, cudaMemcpyHostToDevice);
    if (folder != nullptr) kept.insert(kept.end(), words.begin(), words.end());
  }
}

void show(const std::string& name) {
  Words words(kWords);
  const cudaError_t status = cudaMemcpy(words.data(), output, kWords * 4, cudaMemcpyDeviceToHost);
  u64 digest = 0;
  for (const unsigned word : words)
    digest = ((digest << 23 | digest >> 41) ^ word) * 0x9e3779b97f4a7c15 + 1;
  std::printf("%s: %016lx %d\n", name.c_str(), digest, status);
  if (folder == nullptr) return;
  kept.insert(kept.end(), words.begin(), words.end());
  std::ofstream(folder + ("/" + name)).write(reinterpret_cast<char*>(kept.data()), kept.size() * 4);
  kept.clear();
}

__device__ unsigned* filled_shared(const unsigned* from) {
  __shared__ alignas(1024) unsigned shared[kWords];
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < kWords; i += blockDim.x) shared[i] = from[i];
  fence_proxy();
  __syncthreads();
  return shared;
}

__device__ void copy_out(unsigned* to, const unsigned* shared) {
  __syncthreads();
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < kWords; i += blockDim.x) to[i] = shared[i];
}

// Tensor copies.

struct Tiling {
  CUresult encode(CUtensorMap* map, void* tensor) const {
    const std::vector<cuuint32_t> ones(5, 1);
    const cuuint64_t no_stride = 0;
    // Both ways to come by the call.
    auto* call = &cuTensorMapEncodeTiled;
    if (sizes.size() > 2) {
      cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", reinterpret_cast<void**>(&call),
                                       12000, cudaEnableDefault);
    }
    return call(map, type, sizes.size(), tensor, sizes.data(),
                strides.empty() ? &no_stride : strides.data(), box.data(),
                steps.empty() ? ones.data() : steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                CUtensorMapSwizzle(swizzle), CU_TENSOR_MAP_L2_PROMOTION_NONE,
                CUtensorMapFloatOOBfill(fills_with_nan));
  }

  CUtensorMapDataType type;
  std::vector<cuuint64_t> sizes;
  std::vector<cuuint64_t> strides;
  std::vector<cuuint32_t> box;
  int swizzle = 0;  // 1, 2 or 3 for 32, 64 or 128 bytes
  int fills_with_nan = 0;
  std::vector<cuuint32_t> steps;
};

struct Corner {
  int at[5];
  unsigned offset = 0;  // in shared memory
};

#define COORDINATES "r"(c.at[0]), "r"(c.at[1]), "r"(c.at[2]), "r"(c.at[3]), "r"(c.at[4])
#define FOR_EACH_RANK(X) \
  X(1, "%3") X(2, "%3, %4") X(3, "%3, %4, %5") X(4, "%3, %4, %5, %6") X(5, "%3, %4, %5, %6, %7")

__global__ void load_tensor(const __grid_constant__ CUtensorMap map, int rank, Corner c,
                            unsigned bytes, unsigned* out) {
  __shared__ Barrier barrier;
  if (threadIdx.x == 0) barrier.start(1);
  unsigned* const shared = filled_shared(out);
  if (threadIdx.x == 0) {
    barrier.arrive_expecting(bytes);
#define LOAD(n, list)                                                                      \
  if (rank == n)                                                                           \
    asm volatile("cp.async.bulk.tensor." #n                                                \
                 "d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {" list \
                 "}], [%2];" ::"r"(in_shared(shared) + c.offset),                          \
                 "l"(&map), "r"(in_shared(&barrier)), COORDINATES                          \
                 : "memory");
    FOR_EACH_RANK(LOAD)
    int tries = 0;
    while (!barrier.is_over(0) && ++tries < 200) __nanosleep(1000);
    shared[kWords - 1] = barrier.is_over(0);
  }
  copy_out(out, shared);
}

enum Store { plain, adding, least, counting };

__global__ void store_tensor(const __grid_constant__ CUtensorMap map, int rank, Corner c, Store how,
                             const unsigned* in) {
  const unsigned from = in_shared(filled_shared(in)) + c.offset;
  if (threadIdx.x != 0) return;
#define STORE_AS(opcode, list)                                                              \
  asm volatile(opcode ".bulk_group [%1, {" list "}], [%0];" ::"r"(from), "l"(&map), "r"(0), \
               COORDINATES                                                                  \
               : "memory");
#define STORE(n, list) \
  if (rank == n && how == plain) STORE_AS("cp.async.bulk.tensor." #n "d.global.shared::cta", list)
  FOR_EACH_RANK(STORE)
  if (how == adding) STORE_AS("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add", "%3, %4")
  if (how == least) STORE_AS("cp.reduce.async.bulk.tensor.2d.global.shared::cta.min", "%3, %4")
  if (how == counting) STORE_AS("cp.reduce.async.bulk.tensor.2d.global.shared::cta.inc", "%3, %4")
  commit_and_wait_for_stores();
}

void load(const std::string& name, const Tiling& tiling, Corner corner, unsigned bytes) {
  CUtensorMap map;
  tiling.encode(&map, input);
  prepare();
  load_tensor<<<1, kThreads>>>(map, tiling.sizes.size(), corner, bytes, output);
  show("load " + name);
}

void store(const std::string& name, const Tiling& tiling, Corner corner, Store how = plain,
           Numbers numbers = kAnyBits) {
  CUtensorMap map;
  tiling.encode(&map, output);
  prepare(numbers, numbers);
  store_tensor<<<1, kThreads>>>(map, tiling.sizes.size(), corner, how, input);
  show("store " + name);
}

#define TYPE(name) CU_TENSOR_MAP_DATA_TYPE_##name

void show_tensor_copies() {
  const auto both = [](const std::string& name, const Tiling& tiling, Corner corner,
                       unsigned bytes) {
    load(name, tiling, corner, bytes);
    store(name, tiling, corner);
  };
  both("1d", {TYPE(UINT8), {1001}, {}, {256}}, {{896}}, 256);
  both("2d", {TYPE(FLOAT16), {37, 20}, {80}, {16, 8}}, {{24, 15}}, 256);
  both("3d", {TYPE(INT32), {10, 9, 8}, {48, 480}, {8, 3, 5}}, {{4, 7, 4}}, 480);
  both("4d", {TYPE(FLOAT64), {5, 4, 3, 6}, {48, 192, 576}, {4, 2, 2, 3}}, {{2, 3, 1, 4}}, 384);
  both("5d", {TYPE(UINT16), {8, 3, 4, 5, 6}, {16, 48, 192, 960}, {8, 2, 3, 2, 3}},
       {{0, 2, 1, 4, 2}}, 576);
  load("below 0", {TYPE(FLOAT32), {30, 20}, {128}, {16, 8}}, {{-4, -3}}, 512);
  load("outside", {TYPE(FLOAT32), {30, 20}, {128}, {16, 8}}, {{32, 40}}, 512);
  both("every third row", {TYPE(FLOAT32), {30, 20}, {128}, {16, 8}, 0, 0, {1, 3}}, {{4, 15}}, 192);
  both("every other column", {TYPE(FLOAT32), {30, 20}, {128}, {16, 8}, 0, 0, {2, 1}}, {{4, 2}},
       512);
  for (int swizzle = 1; swizzle <= 3; ++swizzle) {
    const std::string name = "swizzle " + std::to_string(16 << swizzle);
    const unsigned row = 4 << swizzle;
    both(name, {TYPE(UINT32), {50, 40}, {208}, {row, 20}, swizzle}, {{20, 25}}, row * 80);
    both(name + " moved", {TYPE(UINT32), {50, 40}, {208}, {row, 20}, swizzle}, {{0, 1}, 384},
         row * 80);
    both(name + " half", {TYPE(UINT32), {50, 40}, {208}, {row / 2, 20}, swizzle}, {{0, 1}},
         row * 40);
  }
  for (int type = TYPE(FLOAT16); type <= TYPE(TFLOAT32_FTZ); ++type) {
    const Tiling tiling{CUtensorMapDataType(type), {60, 30}, {512}, {64, 32}, 0, 1};
    const unsigned bytes = type == TYPE(FLOAT64)                             ? 8
                           : type == TYPE(FLOAT16) || type == TYPE(BFLOAT16) ? 2
                                                                             : 4;
    both("type " + std::to_string(type), tiling, {}, 2048 * bytes);
    store("sum of type " + std::to_string(type), tiling, {}, adding, {"small", 0x81ff81ff});
  }
  for (const auto type : {TYPE(UINT32), TYPE(INT32), TYPE(INT64), TYPE(FLOAT16), TYPE(BFLOAT16)}) {
    store("least of type " + std::to_string(type), {type, {60, 30}, {512}, {64, 32}}, {}, least);
  }
  store("count", {TYPE(UINT32), {60, 30}, {512}, {64, 32}}, {}, counting);
}

// Reductions.

#define FOR_EACH_REDUCTION(X) \
  X(0, "add.f32")             \
  X(1, "add.noftz.f16")       \
  X(2, "add.noftz.bf16")      \
  X(3, "min.f16") X(4, "max.bf16") X(5, "add.u64") X(6, "max.s32") X(7, "dec.u32") X(8, "xor.b64")

__global__ void reduce_in_bulk(int which, const unsigned* in, unsigned* out) {
  const unsigned from = in_shared(filled_shared(in));
  if (threadIdx.x != 0) return;
#define REDUCE(n, how)                                                     \
  if (which == n)                                                          \
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group." how \
                 " [%0], [%1], 32000;" ::"l"(out),                         \
                 "r"(from)                                                 \
                 : "memory");
  FOR_EACH_REDUCTION(REDUCE)
  commit_and_wait_for_stores();
}

#define FOR_EACH_VECTOR_ATOMIC(X)                                                                  \
  X(0,                                                                                             \
    "{ .reg .f32 a<4>; ld.v4.f32 {a0, a1, a2, a3}, [%1]; atom.global.add.v4.f32 {a0, a1, a2, "     \
    "a3}, [%0], {a0, a1, a2, a3}; st.v4.f32 [%0+16384], {a3, a2, a1, a0}; }")                      \
  X(1, "{ .reg .f32 a<2>; ld.v2.f32 {a0, a1}, [%1]; red.global.add.v2.f32 [%0], {a0, a1}; }")      \
  X(2,                                                                                             \
    "{ .reg .b32 a<4>; ld.v4.b32 {a0, a1, a2, a3}, [%1]; red.global.max.noftz.v4.f16x2 [%0], "     \
    "{a0, a1, a2, a3}; }")                                                                         \
  X(3,                                                                                             \
    "{ .reg .b16 a<4>; ld.v4.b16 {a0, a1, a2, a3}, [%1]; red.global.add.noftz.v8.bf16 [%0], {a0, " \
    "a1, a2, a3, a3, a2, a1, a0}; }")                                                              \
  X(4,                                                                                             \
    "{ .reg .b16 a<2>; ld.v2.b16 {a0, a1}, [%1]; atom.global.min.noftz.v2.f16 {a0, a1}, [%0], "    \
    "{a0, a1}; st.v2.b16 [%0+16384], {a0, a1}; }")

__global__ void update_vectors(int which, const unsigned* in, unsigned* out) {
#define UPDATE(n, code) \
  if (which == n)       \
    asm volatile(code ::"l"(out + 4 * threadIdx.x), "l"(in + 4 * threadIdx.x) : "memory");
  FOR_EACH_VECTOR_ATOMIC(UPDATE)
}

void show_reductions() {
  for (const Numbers numbers : {kAnyBits, Numbers{"small", 0x81ff81ff}}) {
#define SHOW_REDUCTION(n, how)                       \
  prepare(numbers, numbers);                         \
  reduce_in_bulk<<<1, kThreads>>>(n, input, output); \
  show(std::string("reduce " how " ") + numbers.name);
    FOR_EACH_REDUCTION(SHOW_REDUCTION)
    for (int which = 0; which < 5; ++which) {
      prepare(numbers, numbers);
      update_vectors<<<1, 1024>>>(which, input, output);
      show("vector atomic " + std::to_string(which) + " " + numbers.name);
    }
  }
}

// Small instructions.

__global__ void store_matrices(const unsigned* in, unsigned* out) {
  unsigned* const shared = filled_shared(out);
  const unsigned row = in_shared(shared + (threadIdx.x ^ 5) * 12);
  const uint4 a = reinterpret_cast<const uint4*>(in)[threadIdx.x];
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
      "stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0+16], {%1, %2};"
      "stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0+32], {%4};" ::"r"(row),
      "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w)
      : "memory");
  copy_out(out, shared);
}

__global__ void elect_and_count(unsigned* out) {
  __shared__ Barrier barrier;
  unsigned* const own = out + 4 * threadIdx.x;
  const unsigned mask = threadIdx.x < 32 ? ~0U : 0xf0f0f0f0 << threadIdx.x / 32;
  if ((mask >> threadIdx.x % 32 & 1) != 0) {
    asm volatile("{ .reg .pred p; elect.sync %0|p, %2; selp.b32 %1, 1, 0, p; }"
                 : "=r"(own[0]), "=r"(own[1])
                 : "r"(mask));
  }
  if (threadIdx.x != 0) return;
  barrier.start(9);
  asm volatile(
      "{ .reg .b64 state; mbarrier.arrive.noComplete.shared.b64 state, [%1], 2;"
      "mbarrier.arrive.noComplete.shared.b64 state, [%1], 3; mbarrier.pending_count.b64 %0, state; "
      "}"
      : "=r"(own[2])
      : "r"(in_shared(&barrier))
      : "memory");
  own[3] = barrier.is_over(1);
}

// Products. A starts at `start` in shared memory, and B 4096 bytes further on.

struct Operands {
  u64 layout = ::layout(128, 256, 0);
  unsigned start = 0;
  bool adds = true;
};

#define SUMS_8 "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define BEGIN \
  "{ .reg .pred p; setp.ne.b32 p, %14, 0; wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned."
#define END "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }"
#define SHARED_A SUMS_8 ", %8, %9, p"
#define OWN_A SUMS_8 ", {%10, %11, %12, %13}, %9, p"

// clang-format off
#define FOR_EACH_PRODUCT(X) \
  X(0, kHalves, kFloats, "m64n16k16.f32.f16.f16 ", SHARED_A ", 1, 1, 0, 0") \
  X(1, kHalves, kFloats, "m64n16k16.f32.f16.f16 ", SHARED_A ", -1, 1, 1, 1") \
  X(2, kHalves, kFloats, "m64n16k16.f32.f16.f16 ", OWN_A ", -1, -1, 1") \
  X(3, kHalves, kHalves, "m64n32k16.f16.f16.f16 ", SHARED_A ", 1, 1, 0, 0") \
  X(4, kBfloats, kFloats, "m64n16k16.f32.bf16.bf16 ", OWN_A ", 1, -1, 0") \
  X(5, kFloats, kFloats, "m64n16k8.f32.tf32.tf32 ", SHARED_A ", 1, 1") \
  X(6, kFloats, kFloats, "m64n16k8.f32.tf32.tf32 ", OWN_A ", 1, 1") \
  X(7, kBytes, kFloats, "m64n16k32.f32.e4m3.e4m3 ", SHARED_A ", 1, 1") \
  X(8, kBytes, kFloats, "m64n16k32.f32.e5m2.e4m3 ", OWN_A ", 1, -1") \
  X(9, kBytes, kHalves, "m64n32k32.f16.e4m3.e5m2 ", SHARED_A ", 1, 1") \
  X(10, kAnyBits, kLargest, "m64n16k32.s32.s8.u8 ", SHARED_A) \
  X(11, kAnyBits, kLargest, "m64n16k32.satfinite.s32.u8.s8 ", OWN_A)
// clang-format on

constexpr Numbers kHalves{"moderate", 0x9fff9fff, 0x20002000};
constexpr Numbers kBfloats{"moderate", 0x83ff83ff, 0x3c003c00};
constexpr Numbers kFloats{"moderate", 0x83ffffff, 0x3c000000};
constexpr Numbers kBytes{"moderate", 0xbfbfbfbf};
constexpr Numbers kLargest{"largest", 0x0001ffff, 0x7ffe0000};
constexpr Numbers kTiny{"tiny", 0x8bff8bff};

__global__ void multiply(int which, Operands operands, const unsigned* in, unsigned* out) {
  const unsigned* const shared = filled_shared(in) + operands.start / 4;
  const u64 a = descriptor(shared, operands.layout);
  const u64 b = descriptor(shared + 1024, operands.layout);
  const uint4 own = reinterpret_cast<const uint4*>(in)[threadIdx.x];
  unsigned d[8];
  for (int i = 0; i < 8; ++i) d[i] = out[8 * threadIdx.x + i];
#define MULTIPLY(n, factors, sums, shape, rest)                                    \
  if (which == n)                                                                  \
    asm volatile(BEGIN shape rest END                                              \
                 : EIGHT("+r", d, 0)                                               \
                 : "l"(a), "l"(b), "r"(own.x), "r"(own.y), "r"(own.z), "r"(own.w), \
                   "r"(int{operands.adds})                                         \
                 : "memory");
  FOR_EACH_PRODUCT(MULTIPLY)
  for (int i = 0; i < 8; ++i) out[8 * threadIdx.x + i] = d[i];
}

// So many columns that a transposed B takes more than one swizzle's span.
__global__ void multiply_wide(u64 layout, const unsigned* in, unsigned* out) {
  const u64 a = descriptor(filled_shared(in), layout);
  unsigned d[24] = {};
  asm volatile(
      "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n96k16.f16.f16.f16 {%0, %1, %2, "
      "%3, %4, %5, %6, %7, "
      "%8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23}, %24, %24, 0, "
      "1, 1, 0, 1;"
      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
      : EIGHT("+r", d, 0), EIGHT("+r", d, 8), EIGHT("+r", d, 16)
      : "l"(a)
      : "memory");
  for (int i = 0; i < 24; ++i) out[24 * threadIdx.x + i] = d[i];
}

__global__ void multiply_bytes_in_a_warp(const unsigned* in, unsigned* out) {
  const unsigned* const own = in + 8 * threadIdx.x;
  unsigned* const d = out + 4 * threadIdx.x;
  asm volatile(
      "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e5m2.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
      : "r"(own[0]), "r"(own[1]), "r"(own[2]), "r"(own[3]), "r"(own[4]), "r"(own[5]));
}

void show_product(const std::string& name, int which, Numbers factors, Numbers sums,
                  Operands operands = {}) {
  prepare(factors, sums);
  multiply<<<1, kThreads>>>(which, operands, input, output);
  show("product " + std::to_string(which) + " " + name);
}

void show_products() {
#define SHOW_PRODUCT(n, factors, sums, shape, rest)                                    \
  show_product(shape "moderate", n, factors, sums);                                    \
  show_product(shape "afresh", n, factors, kAnyBits, {layout(128, 256, 0), 0, false}); \
  show_product(shape "any", n, kAnyBits, kAnyBits);                                    \
  show_product(shape "tiny", n, kTiny, kTiny);
  FOR_EACH_PRODUCT(SHOW_PRODUCT)
  for (int swizzle = 0; swizzle <= 3; ++swizzle) {
    const std::string name = "swizzle " + std::to_string(swizzle);
    for (const int which : {0, 1}) {
      show_product(name, which, kHalves, kFloats, {layout(3072, 2048, swizzle)});
      show_product(name + " along", which, kHalves, kFloats, {layout(3072, 2048, swizzle), 32});
      show_product(name + " moved", which, kHalves, kFloats, {layout(3072, 2048, swizzle), 384});
      show_product(name + " based", which, kHalves, kFloats, {layout(3072, 2048, swizzle, 3), 384});
    }
    prepare(kHalves);
    multiply_wide<<<1, kThreads>>>(layout(3072, 2048, swizzle), input, output);
    show("wide " + name);
  }
  for (const Numbers numbers : {kBytes, kAnyBits}) {
    prepare(numbers, kFloats);
    multiply_bytes_in_a_warp<<<1, 1024>>>(input, output);
    show(std::string("mma of bytes ") + numbers.name);
  }
}

int main(int argc, char** argv) {
  if (argc > 1) folder = argv[1];
  cudaMalloc(&input, kWords * 4);
  cudaMalloc(&output, kWords * 4);
  prepare();
  store_matrices<<<1, kThreads>>>(input, output);
  show("stmatrix");
  prepare();
  elect_and_count<<<1, kThreads>>>(output);
  show("elect and count");
  show_reductions();
  show_products();
  show_tensor_copies();
  cudaFree(input);
  cudaFree(output);
  return 0;
}
