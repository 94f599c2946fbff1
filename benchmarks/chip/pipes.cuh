// Rates and latencies of an SM's instructions.
#pragma once

#include "measure.cuh"

// Each operation turns a Value into the next with one instruction, which the compiler must keep.
struct Fp32 {
  using Value = float;
  __device__ static void step(Value& x, Value y) {
    asm volatile("fma.rn.f32 %0, %0, %1, %1;" : "+f"(x) : "f"(y));
  }
};

struct Fp64 {
  using Value = double;
  __device__ static void step(Value& x, Value y) {
    asm volatile("fma.rn.f64 %0, %0, %1, %1;" : "+d"(x) : "d"(y));
  }
};

struct Logic {
  using Value = unsigned;
  __device__ static void step(Value& x, Value y) {
    asm volatile("shf.l.wrap.b32 %0, %0, %1, 3;" : "+r"(x) : "r"(y));
  }
};

struct Multiply {
  using Value = unsigned;
  __device__ static void step(Value& x, Value y) {
    asm volatile("mad.lo.u32 %0, %0, %0, %1;" : "+r"(x) : "r"(y));
  }
};

struct WideMultiply {
  using Value = unsigned long long;
  __device__ static void step(Value& x, Value) {
    asm volatile("mul.wide.u32 %0, %1, %2;" : "=l"(x) : "r"(unsigned(x)), "r"(unsigned(x >> 32)));
  }
};

struct Special {
  using Value = float;
  __device__ static void step(Value& x, Value) {
    asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  }
};

struct Fence {
  using Value = unsigned;
  __device__ static void step(Value&, Value) { __threadfence(); }
};

struct Shuffle {
  using Value = unsigned;
  __device__ static void step(Value& x, Value) { x = __shfl_xor_sync(~0U, x, 1); }
};

// The lanes start with 32 different values, and so they keep getting 32 different masks.
struct Match {
  using Value = unsigned;
  __device__ static void step(Value& x, Value) { x = __match_any_sync(~0U, x); }
};

struct Barrier {
  using Value = unsigned;
  __device__ static void step(Value&, Value) { asm volatile("bar.sync 0;"); }
};

struct Accumulator {
  float cells[4];
  Accumulator() = default;
  __device__ explicit Accumulator(unsigned seed) : cells{static_cast<float>(seed), 1, 2, 3} {}
};

// A T4 lacks these shapes. They are not run there, but must compile.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#define TENSOR_OPERATION(Name, shape_and_types)          \
  struct Name {                                          \
    using Value = Accumulator;                           \
    __device__ static void step(Value&, const Value&) {} \
  }
#else
#define TENSOR_OPERATION(Name, shape_and_types)                                             \
  struct Name {                                                                             \
    using Value = Accumulator;                                                              \
    __device__ static void step(Value& x, const Value& y) {                                 \
      asm volatile("mma.sync.aligned." shape_and_types                                      \
                   " {%0, %1, %2, %3}, {%4, %4, %4, %4}, {%4, %4}, {%0, %1, %2, %3};"       \
                   : "+f"(x.cells[0]), "+f"(x.cells[1]), "+f"(x.cells[2]), "+f"(x.cells[3]) \
                   : "r"(__float_as_uint(y.cells[0])));                                     \
    }                                                                                       \
  }
#endif
TENSOR_OPERATION(TensorFp16, "m16n8k16.row.col.f32.f16.f16.f32");
TENSOR_OPERATION(TensorTf32, "m16n8k8.row.col.f32.tf32.tf32.f32");

constexpr int kRounds = 64;
constexpr int kStepsPerRound = 256;

template <class Operation, int Chains>
__global__ void run_chains(typename Operation::Value* out, unsigned seed, long long* elapsed) {
  using Value = typename Operation::Value;
  const Value operand(seed + threadIdx.x);
  Value chains[Chains];
  for (int i = 0; i < Chains; ++i) {
    const unsigned start = seed * i + threadIdx.x;
    chains[i] = Value(start);
  }
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < kRounds; ++round) {
#pragma unroll
    for (int i = 0; i < kStepsPerRound; ++i) Operation::step(chains[i % Chains], operand);
  }
  watch.stop(elapsed);
  for (int i = 0; i < Chains; ++i) out[threadIdx.x * Chains + i] = chains[i];
}

template <class Operation, int Chains>
double cycles_per_step(int warps) {
  const Buffer<typename Operation::Value> out(warps * 32 * Chains);
  const auto launch = [&](long long* elapsed) {
    run_chains<Operation, Chains><<<1, warps * 32>>>(out, 1, elapsed);
  };
  return sm_cycles(launch) / (kRounds * kStepsPerRound);
}

template <class Operation>
double latency() {
  return cycles_per_step<Operation, 1>(1);
}

template <class Operation>
double interval() {
  return cycles_per_step<Operation, 4>(32) / 32;
}

// A loop of one dependent instruction, so that the branch is nearly all of it.
__global__ void run_branches(float* out, int rounds, long long* elapsed) {
  float x = out[0];
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) Fp32::step(x, x);
  watch.stop(elapsed);
  out[0] = x;
}

// Multiply-adds with three different registers each, which compete for the register file's ports.
__global__ void __launch_bounds__(512) run_outer_products(float* data, long long* elapsed) {
  float rows[8], columns[8], cells[8][8] = {};
  for (int i = 0; i < 8; ++i) {
    rows[i] = data[threadIdx.x + i];
    columns[i] = data[threadIdx.x + 8 + i];
  }
  const Stopwatch watch;
#pragma unroll 8
  for (int round = 0; round < 8 * kRounds; ++round) {
    for (int i = 0; i < 64; ++i)
      cells[i / 8][i % 8] = fmaf(rows[i / 8], columns[i % 8], cells[i / 8][i % 8]);
  }
  watch.stop(elapsed);
  for (int i = 0; i < 64; ++i) data[threadIdx.x * 64 + i] = cells[i / 8][i % 8];
}

inline void print_pipes() {
  const bool has_mma_shapes = card_attribute(cudaDevAttrComputeCapabilityMajor) >= 8;
  const Buffer<float> data(512 * 64);
  const auto products = [&](long long* elapsed) { run_outer_products<<<1, 512>>>(data, elapsed); };
  const auto branches = [&](long long* elapsed) { run_branches<<<1, 32>>>(data, 4096, elapsed); };

  std::puts("\n# Cycles of a busy SM for each warp's instruction.");
  print_constant("issue_cycles", interval<Fp32>(), "any instruction");
  print_constant("fp32_cycles", sm_cycles(products) / (16 * 8 * kRounds * 64), "three registers");
  print_constant("fp64_cycles", interval<Fp64>(), "multiply-add");
  print_constant("logic_cycles", interval<Logic>(), "shift, compare, select");
  print_constant("multiply_cycles", interval<Multiply>(), "integer multiply-add");
  print_constant("wide_multiply_cycles", interval<WideMultiply>(), "the same, to 64 bits");
  print_constant("special_cycles", interval<Special>(), "exponential, root, conversion");
  print_constant("shuffle_cycles", interval<Shuffle>(), "shuffle");
  if (has_mma_shapes) {
    print_constant("tensor_fp16_cycles", interval<TensorFp16>(), "mma.sync, 16 x 8 x 16");
    print_constant("tensor_tf32_cycles", interval<TensorTf32>(), "mma.sync, 16 x 8 x 8");
  }
  const double lone_barrier = latency<Barrier>();
  print_constant("barrier_cycles", (cycles_per_step<Barrier, 1>(32) - lone_barrier) / 31,
                 "each further warp at a barrier");

  std::puts("\n# Cycles until a lone warp can use a result.");
  print_constant("alu_latency", latency<Fp32>(), "float32 and integer");
  print_constant("fp64_latency", latency<Fp64>(), "multiply-add");
  print_constant("special_latency", latency<Special>(), "exponential");
  print_constant("shuffle_latency", latency<Shuffle>(), "shuffle");
  print_constant("match_latency", (latency<Match>() - latency<Shuffle>()) / 31,
                 "beyond a shuffle, for each further value in a match");
  if (has_mma_shapes) {
    print_constant("tensor_latency", latency<TensorFp16>(), "mma.sync, 16 x 8 x 16");
  }
  print_constant("barrier_latency", lone_barrier, "a barrier");
  constexpr double kScheduledCycles = 24;  // the stall counts in that loop's machine code
  print_constant("fence_latency", latency<Fence>(), "__threadfence");
  print_constant("taken_branch_cycles", sm_cycles(branches) / 4096 - kScheduledCycles,
                 "beyond what ptxas allows for");
}
