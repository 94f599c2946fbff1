// Lab 08 on Hopper. In each block, producers fill a ring of stages and consumers multiply them with
// wgmma. A large product is split into FP16 beforehand, and the copy engine is its producer. Any
// other is split into TF32 on its way to shared memory, which runs at half the rate.
#include <algorithm>

#include "consumer.cuh"
#include "matmul.h"
#include "split.cuh"

using Fp16 = Format<true>;
using Tf32 = Format<false>;

__global__ void __launch_bounds__((kConsumers + 1) * kWarpgroup, 1)
    multiply_halves(Product p, const __grid_constant__ CUtensorMap a,
                    const __grid_constant__ CUtensorMap b) {
  if (*p.too_wide) return;
  auto& ring = Fp16::Stages::create(1, 4 * kConsumers);
  if (const int group = warpgroup_index(); group < kConsumers) {
    grow_registers_to<232>();
    consume<Fp16>(p, ring, group);
  } else {
    shrink_registers_to<40>();
    if (threadIdx.x % kWarpgroup != 0) return;
    unsigned turn = 0;
    for_each_job<Fp16>(p, [&](const Job& job) {
      for (int chunk = job.first_chunk; chunk < job.end_chunk; ++chunk, ++turn) {
        Fp16::Stage& stage = ring.wait_until_empty(turn);
        ring.filled(turn).arrive_and_expect(sizeof stage);
        start_copy(stage[0].a, a, job.top, chunk, ring.filled(turn));
        start_copy(stage[0].b, b, job.left, chunk, ring.filled(turn));
      }
    });
  }
}

// A warpgroup reads one chunk of a job's floats, and splits them into a stage once that is free.
__device__ void fill_stage(const Product& p, const Job& job, int chunk, Tf32::Stages& ring,
                           unsigned turn) {
  // Four neighbours read a row of A. The next four take the row 4 further down, in other banks.
  const int t = threadIdx.x % kWarpgroup, row = t / 32 * 8 + t / 4 % 2 * 4 + t / 8 % 4;
  float of_a[8][4], of_b[8][4];
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const int term = chunk * Tf32::kTerms + i / 4 * 16;
    read_terms<false>(p, job.top + row + i % 4 * 32, term + t % 4 * 4, of_a[i]);
    read_terms<true>(p, job.left + t, term + i % 4 * 4, of_b[i]);
  }
  Tf32::Stage& stage = ring.wait_until_empty(turn);
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    store_split(stage[i / 4].a, row + i % 4 * 32, t % 4, of_a[i]);
    store_split(stage[i / 4].b, t, i % 4, of_b[i]);
  }
  fence_async_proxy();
  ring.filled(turn).arrive();
}

// Two producers take turns, so that one splits while the other waits for memory.
__global__ void __launch_bounds__((kConsumers + 2) * kWarpgroup, 1) multiply_floats(Product p) {
  if (p.too_wide != nullptr && !*p.too_wide) return;
  auto& ring = Tf32::Stages::create(kWarpgroup, 4 * kConsumers);
  if (const int group = warpgroup_index(); group < kConsumers) {
    grow_registers_to<160>();
    consume<Tf32>(p, ring, group);
  } else {
    shrink_registers_to<96>();
    unsigned turn = 0;
    for_each_job<Tf32>(p, [&](const Job& job) {
      for (int chunk = job.first_chunk; chunk < job.end_chunk; ++chunk, ++turn) {
        if (turn % 2 == group - kConsumers) fill_stage(p, job, chunk, ring, turn);
      }
    });
  }
}

template <class Format>
int count_tiles(const Product& p) {
  return ceil_div(p.a.lines, Format::kRows) * ceil_div(p.b.lines, Format::kColumns);
}

template <class Format, class Kernel, class... Maps>
void launch(Kernel kernel, int producers, int sms, const Product& p, const Maps&... maps) {
  constexpr int kBytes = sizeof(typename Format::Stages);
  CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes));
  const int blocks = std::min(sms, count_tiles<Format>(p) * p.layers);
  kernel<<<blocks, (kConsumers + producers) * kWarpgroup, kBytes>>>(p, maps...);
  CUDA_CHECK(cudaGetLastError());
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  int device, sms;
  CUDA_CHECK(cudaGetDevice(&device));
  CUDA_CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device));
  Product p = {{a, m}, {b, n}, c, k};
  if (std::min(m, n) < 512 || count_tiles<Tf32>(p) <= sms) {
    // Too little reuse to repay splitting beforehand. If the tiles are too few, layers share them.
    p.layers = std::clamp(sms / count_tiles<Tf32>(p), 1, ceil_div(k, 128));
    if (p.layers > 1) CUDA_CHECK(cudaMemsetAsync(c, 0, sizeof(float) * m * n));
    return launch<Tf32>(multiply_floats, 2, sms, p);
  }
  // Only the GPU knows whether FP16 holds every line, so both kernels start, and one ends at once.
  split_into_scratch(p);
  const int line_bytes = 128 * ceil_div(k, kSplitChunk);
  launch<Fp16>(multiply_halves, 1, sms, p, map_of_tiles(p.a.halves, m, line_bytes, Fp16::kRows),
               map_of_tiles(p.b.halves, n, line_bytes, Fp16::kColumns));
  launch<Tf32>(multiply_floats, 2, sms, p);
  CUDA_CHECK(cudaFreeAsync(p.a.halves, nullptr));
}
