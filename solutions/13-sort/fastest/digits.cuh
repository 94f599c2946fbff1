// Keys' digits, and the histograms of all four from one reading of the keys.
#pragma once

#include <initializer_list>

constexpr int kDigits = 256;
constexpr int kMostPasses = 4;
constexpr int kCountingThreads = 512;

__device__ inline unsigned digit_of(unsigned key, int pass) {
  return __byte_perm(key, 0, 0x4440 + pass);  // that byte, below three bytes of the 0
}

// Adds to totals[pass * kDigits + digit]. Moving the keys changes none of these counts.
static __global__ __launch_bounds__(kCountingThreads) void count_digits(const unsigned* keys, int n,
                                                                        unsigned* totals) {
  __shared__ unsigned counts[kMostPasses * kDigits];
  for (int i = threadIdx.x; i < kMostPasses * kDigits; i += kCountingThreads) counts[i] = 0;
  __syncthreads();

  const auto count = [&](unsigned key) {
    for (int pass = 0; pass < kMostPasses; ++pass) {
      atomicAdd(&counts[pass * kDigits + digit_of(key, pass)], 1);
    }
  };
  const int thread = blockIdx.x * kCountingThreads + threadIdx.x;
  for (int i = thread; i < n / 4; i += gridDim.x * kCountingThreads) {
    const uint4 quad = reinterpret_cast<const uint4*>(keys)[i];
    for (const unsigned key : {quad.x, quad.y, quad.z, quad.w}) count(key);
  }
  if (thread < n % 4) count(keys[n - 1 - thread]);
  __syncthreads();

  for (int i = threadIdx.x; i < kMostPasses * kDigits; i += kCountingThreads) {
    atomicAdd(&totals[i], counts[i]);
  }
}
