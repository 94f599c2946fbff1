// A product's operands, and how its tiles are shared among blocks.
#pragma once

#include <cstdint>

__host__ __device__ constexpr int ceil_div(int x, int y) { return (x + y - 1) / y; }

// A line is a row of A or a column of B.
struct Operand {
  const float* cells;
  int lines;
  uint4* halves = nullptr;  // [line][chunk][4 quads of hi, then 4 of lo], if split beforehand
  float* units = nullptr;   // a line is its halves times its unit
};

struct Product {
  Operand a, b;
  float* c;
  int k;
  int layers = 1;           // blocks that share each tile of C, each with a range of the terms
  int* too_wide = nullptr;  // set by `split` if FP16 cannot hold some line
};

// Reads neighbouring terms of a line, from a multiple of 4 on. Past the edges they are 0.
template <bool kOfB, int kCount>
__device__ void read_terms(const Product& p, int line, int first, float (&terms)[kCount]) {
  const Operand& x = kOfB ? p.b : p.a;
  const float* from = x.cells + (kOfB ? first * x.lines + line : line * p.k + first);
  const int left = line < x.lines ? p.k - first : 0, step = kOfB ? x.lines : 1;
  const bool has_quads = p.k % 4 == 0 && reinterpret_cast<std::uintptr_t>(x.cells) % 16 == 0;
  if (kOfB && left >= kCount) {
    for (int i = 0; i < kCount; ++i) terms[i] = __ldg(from + i * step);
  } else if (!kOfB && has_quads && left >= kCount) {
    for (int i = 0; i < kCount; i += 4) {
      const float4 quad = __ldg(reinterpret_cast<const float4*>(from + i));
      terms[i] = quad.x, terms[i + 1] = quad.y, terms[i + 2] = quad.z, terms[i + 3] = quad.w;
    }
  } else {
    for (int i = 0; i < kCount; ++i) terms[i] = i < left ? __ldg(from + i * step) : 0;
  }
}

// A tile of C, and the chunks of terms to add up for it.
struct Job {
  int top, left, first_chunk, end_chunk;
};

// There is one block for each SM, which takes job after job. So its producers fetch the next job's
// first chunks while its consumers store this one's sums.
template <class Format, class Visit>
__device__ void for_each_job(const Product& p, Visit visit) {
  const int down = ceil_div(p.a.lines, Format::kRows),
            across = ceil_div(p.b.lines, Format::kColumns);
  const int chunks = ceil_div(p.k, Format::kTerms);
  for (int job = blockIdx.x; job < down * across * p.layers; job += gridDim.x) {
    const int tile = job / p.layers, layer = job % p.layers;
    visit(Job{tile / across * Format::kRows, tile % across * Format::kColumns,
              chunks * layer / p.layers, chunks * (layer + 1) / p.layers});
  }
}
