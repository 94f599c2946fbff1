// The two warpgroups of a block that multiply its stages, whoever fills those, and store the sums.
#pragma once

#include "hopper_tools.h"
#include "product.cuh"

constexpr int kConsumers = 2;

// A stage holds one chunk of a job's lines, in pieces. In each, a line has 4 quads of hi and then 4
// of lo. TF32 takes two, so that a producer has enough loads on their way.
template <bool kIsFp16>
struct Format {
  static constexpr bool kFp16 = kIsFp16;
  static constexpr int kSlabs = kFp16 ? 2 : 1;  // of 64 rows, for each consumer
  static constexpr int kRows = 64 * kSlabs * kConsumers, kColumns = 128;
  static constexpr int kTerms = 32, kPieces = kFp16 ? 1 : 2;
  struct Piece {
    Tile<kRows> a;
    Tile<kColumns> b;
  };
  using Stage = Piece[kPieces];
  using Stages = Ring<Stage, 192 * 1024 / sizeof(Stage)>;
};

// Sets `part` to one piece's product for 64 rows; lo x lo is too small to matter. Tensor cores
// round toward zero, a bias that adds up, so each part starts afresh, small terms first.
template <class Format>
__device__ void multiply_slab(float (&part)[64], const typename Format::Piece& piece, int row) {
  const auto multiply = [&](int of_a, int of_b, bool add) {
    wgmma<Format::kFp16>(part, piece.a.descriptor(row, of_a), piece.b.descriptor(0, of_b), add);
  };
  wgmma_begin();
#pragma unroll
  for (int hi = 0; hi < 4; hi += 2) {
    multiply(hi + 4, hi, hi > 0);
    multiply(hi, hi + 4, true);
  }
#pragma unroll
  for (int hi = 0; hi < 4; hi += 2) multiply(hi, hi, true);
  wgmma_finish(part);
}

// Stores a thread's sums of 64 rows. They come in pairs of neighbours, 8 columns apart in two rows.
template <bool kFp16>
__device__ void store_slab(const Product& p, const float (&sums)[64], int top, int left) {
  const int m = p.a.lines, n = p.b.lines;
  const bool adds = !kFp16 && p.layers > 1;
  top += threadIdx.x / 32 % 4 * 16 + threadIdx.x % 32 / 4;
  const bool in_pairs =
      left + 128 <= n && n % 2 == 0 && reinterpret_cast<std::uintptr_t>(p.c) % 8 == 0;
  left += threadIdx.x % 4 * 2;
#pragma unroll
  for (int lower = 0; lower < 2; ++lower) {
    const int row = top + 8 * lower;
    if (row >= m) break;
    float* cells = p.c + row * n + left;
    const float row_unit = kFp16 ? __ldg(p.a.units + row) : 1;
    const auto value = [&](int x) {
      const float sum = sums[x / 8 * 4 + 2 * lower + x % 2];
      return kFp16 ? sum * row_unit * __ldg(p.b.units + left + x) : sum;
    };
    const auto put = [&](auto* cell, auto sum) {
      if (adds) atomicAdd(cell, sum);
      if (!adds) *cell = sum;
    };
    if (in_pairs) {
#pragma unroll
      for (int x = 0; x < 128; x += 8) {
        put(reinterpret_cast<float2*>(cells + x), float2{value(x), value(x + 1)});
      }
    } else {
#pragma unroll
      for (int i = 0; i < 32; ++i) {
        const int x = i / 2 * 8 + i % 2;
        if (left + x < n) put(cells + x, value(x));
      }
    }
  }
}

// While one consumer adds a part to its sums, the other keeps the tensor cores busy.
template <class Format>
__device__ void consume(const Product& p, typename Format::Stages& ring, int consumer) {
  constexpr int kSteps = Format::kPieces * Format::kSlabs;
  const int first_row = 64 * Format::kSlabs * consumer;
  unsigned turn = 0;
  float part[64] = {};
  for_each_job<Format>(p, [&](const Job& job) {
    float sums[Format::kSlabs][64] = {};
    for (int chunk = job.first_chunk; chunk < job.end_chunk; ++chunk, ++turn) {
      const auto& stage = ring.wait_until_filled(turn);
      if (!Format::kFp16 && job.top + first_row >= p.a.lines) {  // as when A has few rows
        __syncwarp();  // every lane has seen the stage filled, before it can be filled again
        ring.release(turn);
        continue;
      }
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        const int slab = step % Format::kSlabs;
        multiply_slab<Format>(part, stage[step / Format::kSlabs], first_row + 64 * slab);
        if (step == kSteps - 1) ring.release(turn);
        for (int i = 0; i < 64; ++i) sums[slab][i] += part[i];
      }
    }
#pragma unroll
    for (int slab = 0; slab < Format::kSlabs; ++slab) {
      store_slab<Format::kFp16>(p, sums[slab], job.top + first_row + 64 * slab, job.left);
    }
  });
}
