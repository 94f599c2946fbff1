// Lab 16 on Hopper's tensor cores. As in lab 08, each value is split into TF32 hi and lo, and each
// product is three. A first kernel splits K and V. In the second, the copy engine brings them to
// warpgroups that keep their queries, scores, weights and outputs in registers.
#include <cmath>

#include "attention.h"
#include "hopper_tools.h"

constexpr int kKeys = 64;  // at each step
constexpr int kConsumers =
    2;  // warpgroups of 64 queries: one multiplies during the other's softmax
constexpr int kQueries = 64 * kConsumers;

// The right side of a product: 64 lines of 64 terms, of which each tile has 16.
using Lines = Tile<64>[4];

struct Stage {
  Lines keys;    // a line is a key
  Lines values;  // a line is a column of V
};
using Stages = Ring<Stage, 3>;

// A thread's share of 64 x 64 cells. With g = lane / 4 and t = lane % 4, cell i is in row g or, if
// i & 2, g + 8 of its warp's 16. Its column is 8 * (i / 4) + 2 * t + i % 2.
using Cells = float[32];
__device__ int row_of(int i) { return i / 2 % 2; }
__device__ int column_of(int i) { return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2; }

// As the left side of a product, a thread should have terms t and t + 4 of each 8, and not 2t and
// 2t + 1. But the order of a sum's terms is free. So no cell moves between threads, and the right
// side is stored to match: in each 8 terms, the even ones make a quad and then the odd ones.
__device__ int term_at(int quad, int i) { return quad / 2 * 8 + quad % 2 + 2 * i; }

// One block for each stage. It is put together in shared memory, so that the stores coalesce.
__global__ void __launch_bounds__(256) split(const float* k, const float* v, Stage* stages, int n) {
  __shared__ Lines lines;
  const bool of_v = blockIdx.z == 1;
  const int first_key = blockIdx.x * kKeys;
  const float* cells = (of_v ? v : k) + (blockIdx.y * n + first_key) * kHeadSize;
#pragma unroll
  for (int round = 0; round < 4; ++round) {
    const int index = 256 * round + threadIdx.x;
    const int line = of_v ? index % 64 : index / 16, quad = of_v ? index / 64 : index % 16;
    float terms[4];
    for (int i = 0; i < 4; ++i) {
      const int key = of_v ? term_at(quad, i) : line, column = of_v ? line : term_at(quad, i);
      terms[i] = first_key + key < n ? cells[key * kHeadSize + column] : 0;
    }
    store_split(lines[quad / 4], line, quad % 4, terms);
  }
  __syncthreads();
  Stage& stage = stages[blockIdx.y * gridDim.x + blockIdx.x];
  auto* to = reinterpret_cast<uint4*>(of_v ? stage.values : stage.keys);
  constexpr int kBytes = sizeof lines;
  for (int i = threadIdx.x; i < kBytes / 16; i += 256) {
    to[i] = reinterpret_cast<const uint4*>(lines)[i];
  }
}

// The left side of a product, in 8 steps of 8 terms.
struct Fragments {
  __device__ explicit Fragments(const Cells& cells) {
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      const int word = i % 2 * 2 + row_of(i);
      split_to_tf32(cells[i], hi[i / 4][word], lo[i / 4][word]);
      // Or the compiler could put this off until products are under way, and wait for each of them.
      asm volatile("" : "+r"(hi[i / 4][word]), "+r"(lo[i / 4][word]));
    }
  }

  unsigned hi[8][4], lo[8][4];
};

// Tensor cores round toward zero, so each product starts afresh and takes its small terms first.
__device__ void multiply(Cells& product, const Fragments& left, const Lines& right) {
  const auto hi = [&](int step) { return right[step / 2].descriptor(0, step % 2 * 2); };
  const auto lo = [&](int step) { return right[step / 2].descriptor(0, step % 2 * 2 + 4); };
  wgmma_begin();
#pragma unroll
  for (int step = 0; step < 8; ++step) {
    wgmma(product, left.lo[step], hi(step), step > 0);
    wgmma(product, left.hi[step], lo(step), true);
  }
#pragma unroll
  for (int step = 0; step < 8; ++step) wgmma(product, left.hi[step], hi(step), true);
  wgmma_finish(product);
}

// One instruction. exp2f takes more, for the sake of results under 2^-126.
__device__ float two_to_the(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// The online softmax of a thread's two rows, each of which it shares with three neighbours.
struct Softmax {
  // Turns dot products into weights, and sets `shrink` to the factor for all earlier weights.
  __device__ void weigh(Cells& cells) {
    constexpr float kScale = M_LOG2E / 8;
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      float most = -INFINITY;
      for (int i = 2 * row; i < 32; i += 4) most = fmaxf(most, fmaxf(cells[i], cells[i + 1]));
      for (int apart = 1; apart < 4; apart *= 2)
        most = fmaxf(most, __shfl_xor_sync(~0u, most, apart));
      most = fmaxf(most * kScale, largest[row]);
      shrink[row] = two_to_the(largest[row] - most);
      largest[row] = most;
    }
    float added[2] = {};
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      cells[i] = two_to_the(fmaf(cells[i], kScale, -largest[row_of(i)]));
      added[row_of(i)] += cells[i];
    }
    for (int row = 0; row < 2; ++row) total[row] = total[row] * shrink[row] + added[row];
  }

  __device__ float total_of_row(int row) const {
    const float pair = total[row] + __shfl_xor_sync(~0u, total[row], 1);
    return pair + __shfl_xor_sync(~0u, pair, 2);
  }

  float largest[2] = {-INFINITY, -INFINITY};  // score so far, times log2(e)
  float total[2] = {};                        // of this thread's weights
  float shrink[2];
};

// `q` and `out` point at this head's matrices.
__device__ void consume(const float* q, float* out, int m, int n, Stages& ring) {
  const int top = blockIdx.x * kQueries + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  const auto exists = [&](int i) { return top + 8 * row_of(i) < m; };
  const auto place = [&](int i) { return (top + 8 * row_of(i)) * kHeadSize + column_of(i); };
  Cells cells, sums = {};
#pragma unroll
  for (int i = 0; i < 32; ++i) cells[i] = exists(i) ? q[place(i)] : 0;
  const Fragments queries(cells);
  Softmax softmax;

  for (int turn = 0, keys_left = n; keys_left > 0; ++turn, keys_left -= kKeys) {
    const Stage& stage = ring.wait_until_filled(turn);
    multiply(cells, queries, stage.keys);
    if (keys_left < kKeys) {
#pragma unroll
      for (int i = 0; i < 32; ++i) cells[i] = column_of(i) < keys_left ? cells[i] : -INFINITY;
    }
    softmax.weigh(cells);
    multiply(cells, Fragments(cells), stage.values);
    ring.release(turn);
#pragma unroll
    for (int i = 0; i < 32; ++i) sums[i] = sums[i] * softmax.shrink[row_of(i)] + cells[i];
  }

  const float share[2] = {1 / softmax.total_of_row(0), 1 / softmax.total_of_row(1)};
#pragma unroll
  for (int i = 0; i < 32; i += 2) {
    const float2 pair = {sums[i] * share[row_of(i)], sums[i + 1] * share[row_of(i)]};
    if (exists(i)) *reinterpret_cast<float2*>(out + place(i)) = pair;
  }
}

__global__ void __launch_bounds__((kConsumers + 1) * kWarpgroup, 1)
    attend(const float* q, const Stage* stages, float* out, int m, int n, int steps) {
  Stages& ring = Stages::create(1, 4 * kConsumers);
  if (warpgroup_index() < kConsumers) {
    grow_registers_to<240>();
    const int head_start = blockIdx.y * m * kHeadSize;
    consume(q + head_start, out + head_start, m, n, ring);
  } else {
    shrink_registers_to<24>();
    if (threadIdx.x % kWarpgroup != 0) return;
    for (int turn = 0; turn < steps; ++turn) {
      Stage& stage = ring.wait_until_empty(turn);
      ring.filled(turn).arrive_and_expect(sizeof stage);
      start_copy(stage, stages[blockIdx.y * steps + turn], ring.filled(turn));
    }
  }
}

void attention(const float* q, const float* k, const float* v, float* out, int heads, int m,
               int n) {
  const int steps = (n + kKeys - 1) / kKeys;
  Stage* stages = allocate_scratch<Stage>(sizeof(Stage) * heads * steps);
  split<<<dim3(steps, heads, 2), 256>>>(k, v, stages, n);
  CUDA_CHECK(
      cudaFuncSetAttribute(attend, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Stages)));
  const dim3 grid((m + kQueries - 1) / kQueries, heads);
  attend<<<grid, (kConsumers + 1) * kWarpgroup, sizeof(Stages)>>>(q, stages, out, m, n, steps);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaFreeAsync(stages, nullptr));
}
