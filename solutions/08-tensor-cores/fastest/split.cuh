// Scales each line by a power of two, and splits its values into FP16 hi and lo.
#pragma once

#include <cuda_fp16.h>

#include <algorithm>

#include "product.cuh"
#include "tensor_tools.h"

constexpr int kSplitChunk = 32;  // terms, whose hi and lo make 128 bytes

constexpr int kBatch = 4;  // quads of halves that a thread makes at a time, each from 8 terms

// Writes one quad of hi and one of lo.
__device__ inline void store_halves(uint4* line, int quad, const float (&terms)[8], float scale) {
  alignas(16) half2 hi[4], lo[4];
  for (int i = 0; i < 4; ++i) {
    const float x = terms[2 * i] * scale, y = terms[2 * i + 1] * scale;
    hi[i] = __floats2half2_rn(x, y);
    lo[i] = __floats2half2_rn(x - __low2float(hi[i]), y - __high2float(hi[i]));
  }
  line[quad / 4 * 8 + quad % 4] = reinterpret_cast<uint4&>(hi);
  line[quad / 4 * 8 + quad % 4 + 4] = reinterpret_cast<uint4&>(lo);
}

// A block has kLines lines. It goes along them to find their scales, and back to split them. The
// last batch is then still in registers, and for up to 4096 terms it is the only one.
template <bool kOfB, int kLines>
__global__ void __launch_bounds__(1024) split(Product p) {
  __shared__ unsigned largest[kLines], total[kLines];  // of the lines' exponents
  const Operand& x = kOfB ? p.b : p.a;
  const int own = threadIdx.x % kLines, line = blockIdx.x * kLines + own;
  const int quads = 4 * ceil_div(p.k, kSplitChunk), threads = blockDim.x / kLines;
  const auto quad_of = [&](int batch, int i) {
    return (kBatch * batch + i) * threads + threadIdx.x / kLines;
  };
  float terms[kBatch][8];
  const auto read = [&](int batch) {
#pragma unroll
    for (int i = 0; i < kBatch; ++i) read_terms<kOfB>(p, line, 8 * quad_of(batch, i), terms[i]);
  };
  if (threadIdx.x < kLines) largest[own] = total[own] = 0;
  __syncthreads();

  unsigned most = 0, sum = 0;
  int batch = 0;
#pragma unroll 1
  do {
    read(batch);
#pragma unroll
    for (int i = 0; i < 8 * kBatch; ++i) {
      most = max(most, exponent_bits(terms[i / 8][i % 8]));
      sum += exponent_bits(terms[i / 8][i % 8]);
    }
  } while (++batch * kBatch * threads < quads);
  for (int apart = kLines; apart < 32; apart *= 2) {
    most = max(most, __shfl_xor_sync(~0u, most, apart));
    sum += __shfl_xor_sync(~0u, sum, apart);
  }
  if (threadIdx.x % 32 < kLines) {
    atomicMax(&largest[own], most);
    atomicAdd(&total[own], sum);
  }
  __syncthreads();
  if (line >= x.lines) return;

  // The largest value goes to just under 2^15, so what FP16 drops is under 2^-39 of it. If typical
  // values are within 2^7 of the largest on both sides, that is lost in FP32's own rounding.
  const int power = static_cast<int>(largest[own]) - 127;
  if (largest[own] - total[own] / p.k > 7 || abs(power) > 80) {
    if (threadIdx.x < kLines) atomicOr(p.too_wide, 1);
    return;
  }
  if (threadIdx.x < kLines) x.units[line] = power_of_two(power - 14);
#pragma unroll 1
  while (batch-- > 0) {
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const int quad = quad_of(batch, i);
      if (quad < quads)
        store_halves(x.halves + 2 * line * quads, quad, terms[i], power_of_two(14 - power));
    }
    if (batch > 0) read(batch - 1);
  }
}

template <bool kOfB, int kLines>
void launch_split(const Product& p, int most_threads) {
  const int threads = std::min(most_threads, 32 * ceil_div(kLines * ceil_div(p.k, 8 * kBatch), 32));
  split<kOfB, kLines><<<ceil_div((kOfB ? p.b : p.a).lines, kLines), threads>>>(p);
  CUDA_CHECK(cudaGetLastError());
}

// Free p.a.halves after the product.
inline void split_into_scratch(Product& p) {
  const int lines = p.a.lines + p.b.lines, line_quads = 8 * ceil_div(p.k, kSplitChunk);
  p.a.halves =
      allocate_scratch<uint4>(lines * (line_quads * sizeof(uint4) + sizeof(float)) + sizeof(int));
  p.b.halves = p.a.halves + p.a.lines * line_quads;
  p.a.units = reinterpret_cast<float*>(p.a.halves + lines * line_quads);
  p.b.units = p.a.units + p.a.lines;
  p.too_wide = reinterpret_cast<int*>(p.a.units + lines);
  CUDA_CHECK(cudaMemsetAsync(p.too_wide, 0, sizeof(int)));
  launch_split<true, 8>(p, 1024);
  launch_split<false, 1>(p, 256);
}
