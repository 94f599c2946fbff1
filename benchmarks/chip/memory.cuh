// Latencies, bandwidths and capacities of shared memory, the caches and DRAM; atomics.
#pragma once

#include <numeric>
#include <random>

#include "measure.cuh"

constexpr std::size_t kMiB = 1 << 20;
constexpr int kLineWords = 32;
constexpr int kHops = 4096;

__global__ void chase_shared(unsigned* out, long long* elapsed) {
  __shared__ unsigned next[32];
  next[threadIdx.x] = __cvta_generic_to_shared(&next[(threadIdx.x + 1) % 32]);
  unsigned at = __cvta_generic_to_shared(&next[threadIdx.x]);
  const Stopwatch watch;
#pragma unroll 64
  for (int hop = 0; hop < kHops; ++hop) asm volatile("ld.shared.u32 %0, [%0];" : "+r"(at));
  watch.stop(elapsed);
  *out = at;
}

// Carries on from where the last launch stopped. The first `warm_up` hops are not timed.
__global__ void chase_global(const unsigned* next, unsigned* position, int warm_up,
                             long long* elapsed) {
  unsigned at = *position;
  for (int hop = 0; hop < warm_up; ++hop) at = __ldca(next + at);
  const Stopwatch watch;
#pragma unroll 16
  for (int hop = 0; hop < kHops; ++hop) at = __ldca(next + at);
  *position = at;
  watch.stop(elapsed);
}

// Cycles for each load of a random cycle through the lines of `bytes`.
inline double chase_latency(std::size_t bytes, bool warm) {
  std::vector<unsigned> lines(bytes / 128);
  std::iota(lines.begin(), lines.end(), 0);
  std::shuffle(lines.begin(), lines.end(), std::mt19937(1));
  std::vector<unsigned> next(bytes / 4);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    next[lines[i] * kLineWords] = lines[(i + 1) % lines.size()] * kLineWords;
  }
  const Buffer<unsigned> links(next), position(1);
  if (!warm) const Buffer<char> evicts_the_links(256 * kMiB);
  const int warm_up = warm ? static_cast<int>(lines.size()) : 0;
  const auto launch = [&](long long* elapsed) {
    chase_global<<<1, 1>>>(links, position, warm_up, elapsed);
  };
  return sm_cycles(launch) / kHops;
}

// The first footprint at which a lone load takes longer than `latency`.
inline double l1_capacity(double latency) {
  constexpr std::size_t kStep = 8 << 10;
  std::size_t bytes = 4 * kStep;
  while (bytes < kMiB && chase_latency(bytes, true) < latency) bytes += kStep;
  return static_cast<double>(bytes);
}

__device__ inline unsigned all_bits(unsigned value) { return value; }
__device__ inline unsigned all_bits(uint4 value) { return value.x | value.y | value.z | value.w; }

// Each thread makes `steps` accesses that bypass L1, `spacing` Values from its neighbour's. The
// grid sweeps the first `count` Values over and over, and each sweep gives them to other SMs.
// Only `distinct` blocks differ; the others repeat their accesses.
template <class Value, bool Writes>
__global__ void sweep(Value* data, unsigned count, unsigned spacing, unsigned distinct, int steps,
                      unsigned* out) {
  const unsigned stride = distinct * blockDim.x * spacing % count;
  unsigned at = (blockIdx.x % distinct * blockDim.x + threadIdx.x) * spacing % count;
  unsigned seen = 0;
#pragma unroll 8
  for (int step = 0; step < steps; ++step) {
    if constexpr (Writes) {
      __stcg(data + at, Value{at});
    } else {
      seen |= all_bits(__ldcg(data + at));
    }
    at += stride;
    at -= at >= count ? count : 0;
  }
  if (seen == 0xfeedbeef) *out = seen;
}

// Threads' accesses in each millisecond, by `blocks` blocks of 1024.
template <class Value, bool Writes>
double sweep_rate(std::size_t bytes, int blocks, unsigned spacing = 1, int sharing = 1) {
  const Buffer<Value> data(bytes / sizeof(Value));
  const Buffer<unsigned> out(1);
  const auto ms = [&](int steps) {
    return device_ms([&] {
      sweep<Value, Writes>
          <<<blocks, 1024>>>(data, bytes / sizeof(Value), spacing, blocks / sharing, steps, out);
    });
  };
  return 1024.0 * blocks * 256 / (ms(320) - ms(64));
}

__global__ void do_nothing() {}

inline double launch_ms() {
  return device_ms([] { do_nothing<<<1, 32>>>(); }, 101);
}

constexpr int kAtomicSteps = 64;

// Lanes lie `spacing` words apart, and warps wrap around after `count` words.
template <class Value>
__global__ void add_globally(Value* data, unsigned count, unsigned spacing, unsigned lanes) {
  if (threadIdx.x % 32 >= lanes) return;
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (int step = 0; step < kAtomicSteps; ++step) {
    atomicAdd(data + (thread + step * 4096) * spacing % count, Value(thread));
  }
}

template <class Value>
__global__ void add_in_shared(Value* out, unsigned addresses, long long* elapsed) {
  __shared__ Value totals[1024];
  totals[threadIdx.x] = 0;
  Value* total = totals + threadIdx.x / 32 * 32 + threadIdx.x % addresses;
  const Stopwatch watch;
#pragma unroll 16
  for (int step = 0; step < kAtomicSteps; ++step) atomicAdd(total, Value(threadIdx.x));
  watch.stop(elapsed);
  out[threadIdx.x] = totals[threadIdx.x];
}

template <class Value>
double shared_atomic_cycles(int warps, unsigned addresses) {
  const Buffer<Value> out(1024);
  const auto launch = [&](long long* elapsed) {
    add_in_shared<<<1, warps * 32>>>(static_cast<Value*>(out), addresses, elapsed);
  };
  return sm_cycles(launch) / (warps * kAtomicSteps);
}

// Milliseconds for each warp's request.
template <class Value = float>
double global_atomic_ms(unsigned count, unsigned spacing, unsigned lanes) {
  constexpr int kBlocks = 528;
  const Buffer<Value> data(count);
  const double ms =
      device_ms([&] { add_globally<Value><<<kBlocks, 512>>>(data, count, spacing, lanes); }, 3);
  return (ms - launch_ms()) / (kBlocks * 16 * kAtomicSteps);
}

inline void print_memory(int sms, double cycles_per_ms) {
  const std::size_t in_l2 =
      std::min<std::size_t>(8 * kMiB, card_attribute(cudaDevAttrL2CacheSize) / 2);
  const Buffer<unsigned> out(1);
  const auto chase = [&](long long* elapsed) { chase_shared<<<1, 32>>>(out, elapsed); };
  const double l1_latency = chase_latency(16 << 10, true);
  const double l2_latency = chase_latency(in_l2 / 2, true);
  std::puts("\n# Cycles for a lone load.");
  print_constant("shared_latency", sm_cycles(chase) / kHops, "shared memory");
  print_constant("l1_latency", l1_latency, "a hit in L1");
  print_constant("l2_latency", l2_latency, "a hit in L2");
  print_constant("dram_latency", chase_latency(128 * kMiB, false), "a miss");

  const int all = 2 * sms;
  const double to_bytes = 16 / cycles_per_ms;
  const double l2_rate = sweep_rate<uint4, false>(in_l2, all);
  const double dram_rate = sweep_rate<uint4, false>(2048 * kMiB, all);
  std::puts("\n# Bytes in each cycle.");
  print_constant("sm_read_bytes", sweep_rate<uint4, false>(in_l2, 1) * to_bytes, "L2 to one SM");
  print_constant("sm_write_bytes", sweep_rate<uint4, true>(in_l2, 1) * to_bytes, "one SM to L2");
  print_constant("l2_read_bytes", l2_rate * to_bytes, "L2 to all SMs");
  print_constant("l2_shared_read_bytes",
                 sweep_rate<uint4, false>(in_l2, all, 1, (sms + 1) / 2) * to_bytes,
                 "the same, when many want each line");
  print_constant("l2_write_bytes", sweep_rate<uint4, true>(in_l2, all) * to_bytes, "all to L2");
  print_constant("dram_read_bytes", dram_rate * to_bytes, "DRAM to all SMs");
  print_constant("dram_write_bytes", sweep_rate<uint4, true>(2048 * kMiB, all) * to_bytes,
                 "all SMs to DRAM");

  std::puts("\n# Lines in each cycle, when only one word of each is wanted.");
  print_constant("l2_read_lines", sweep_rate<unsigned, false>(in_l2, all, 32) / cycles_per_ms,
                 "L2 to all SMs");
  print_constant("l2_write_lines", sweep_rate<unsigned, true>(in_l2, all, 32) / cycles_per_ms,
                 "all SMs to L2");
  print_constant("dram_read_lines",
                 sweep_rate<unsigned, false>(2048 * kMiB, all, 513) / cycles_per_ms,
                 "DRAM to all SMs, from far apart");

  std::puts("\n# Bytes that can be read again at L1's speed.");
  print_constant("l1_bytes", l1_capacity((l1_latency + l2_latency) / 2), "an SM's own");

  std::puts("\n# Cycles for atomic additions.");
  print_constant("shared_atomic_cycles", shared_atomic_cycles<unsigned>(32, 32),
                 "an SM's, for a warp's integers in 32 banks");
  print_constant("shared_clash_cycles", shared_atomic_cycles<unsigned>(32, 2) / 16,
                 "an SM's, for each integer added to one address");
  print_constant("shared_swap_cycles", shared_atomic_cycles<float>(32, 2) / 16,
                 "an SM's, for each round of a compare-and-swap loop");
  print_constant("shared_swap_latency", shared_atomic_cycles<float>(1, 2) / 16,
                 "a lone warp's, for such a round");
  print_constant("atomic_clash_cycles", global_atomic_ms(1, 1, 1) * cycles_per_ms,
                 "L2's, for each float added to one address");
  print_constant("integer_clash_cycles", global_atomic_ms<unsigned>(1, 1, 1) * cycles_per_ms,
                 "the same, for an integer");
  print_constant("atomic_sector_cycles", global_atomic_ms(kMiB, 8, 32) * cycles_per_ms / 32,
                 "L2's, for each sector when they are spread out");
}
