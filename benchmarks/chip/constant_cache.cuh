// Loads from constant memory at an index that the code works out.
#pragma once

#include "measure.cuh"

constexpr unsigned kConstantWords = 8192;
constexpr int kConstantLoads = 1024;
__constant__ unsigned constant_zeros[kConstantWords];

// A warp's lanes name `addresses` neighbouring words, and go round the first `words` line by line.
template <bool IsChained>
__global__ void read_constants(unsigned words, unsigned addresses, unsigned* out,
                               long long* elapsed) {
  unsigned at = threadIdx.x % addresses + threadIdx.x / 32 * 272, seen = 0;
  const auto go_round = [&] {
#pragma unroll 16
    for (int i = 0; i < kConstantLoads; ++i) {
      at = (at + 16) & (words - 1);
      (IsChained ? at : seen) += constant_zeros[at];
    }
  };
  go_round();
  const Stopwatch watch;
  go_round();
  out[threadIdx.x] = at + seen;
  watch.stop(elapsed);
}

// For each warp's load.
template <bool IsChained>
double constant_cycles(int warps, unsigned words, unsigned addresses) {
  const Buffer<unsigned> out(1024);
  const auto launch = [&](long long* elapsed) {
    read_constants<IsChained><<<1, 32 * warps>>>(words, addresses, out, elapsed);
  };
  return sm_cycles(launch) / kConstantLoads / warps;
}

inline void print_constant_cache() {
  constexpr unsigned kFewWords = 128;
  const double hit = constant_cycles<true>(1, kFewWords, 1);
  const double miss = constant_cycles<true>(1, kConstantWords, 1);
  unsigned words = kFewWords;
  while (words < kConstantWords && constant_cycles<true>(1, 2 * words, 1) < (hit + miss) / 2)
    words *= 2;
  std::puts("\n# Constant memory.");
  print_constant("constant_address_cycles", constant_cycles<false>(32, kFewWords, 16) / 16,
                 "an SM's, for each address that a warp names");
  print_constant("constant_cache_bytes", 4.0 * words, "in an SM's first cache");
  print_constant("constant_miss_cycles", constant_cycles<false>(32, kConstantWords, 1),
                 "a lone SM's, for each address beyond it");
  print_constant("constant_miss_latency", miss - hit, "and a lone warp's");
}
