// Lab 16: attention in one kernel, which never stores its scores.
#include <cmath>

#include "attention.h"
#include "cuda_check.h"

// BEGIN SOLUTION: Stage 1. Write a kernel in which each thread takes one query through all the
// keys, with an online softmax. At stage 2, share tiles of K and V. At stage 3, give each thread
// patches.
constexpr int kQueries = 64, kKeys = 32;  // of a block, and of each of its steps
constexpr int kThreads = 128;             // 16 groups of 8 lanes; a group has 4 queries
constexpr int kQuads = kHeadSize / 4;     // in a row

// Rows are a quad longer than they need be, so that neighbouring rows start in different banks.
using Row = float4[kQuads + 1];

// Rows that do not exist are 0.
template <int kRows>
__device__ void fill(Row (&tile)[kRows], const float4* rows, int rows_left) {
#pragma unroll
  for (int round = 0; round < kRows * kQuads / kThreads; ++round) {
    const int i = round * kThreads + threadIdx.x;
    tile[i / kQuads][i % kQuads] = i / kQuads < rows_left ? rows[i] : float4{};
  }
}

__device__ void add_dot(float& sum, float4 x, float4 y) {
  sum = fmaf(x.w, y.w, fmaf(x.z, y.z, fmaf(x.y, y.y, fmaf(x.x, y.x, sum))));
}
__device__ void add_scaled(float4& sum, float by, float4 x) {
  sum = {sum.x + by * x.x, sum.y + by * x.y, sum.z + by * x.z, sum.w + by * x.w};
}
__device__ float4 scaled(float by, float4 x) { return {by * x.x, by * x.y, by * x.z, by * x.w}; }

__device__ float largest_in_group(float x) {
  for (int apart = 1; apart < 8; apart *= 2) x = fmaxf(x, __shfl_xor_sync(~0u, x, apart));
  return x;
}
__device__ float sum_of_group(float x) {
  for (int apart = 1; apart < 8; apart *= 2) x += __shfl_xor_sync(~0u, x, apart);
  return x;
}

// A thread has the queries group + 16i. It works out their scores for the keys lane + 8j, and the
// quads lane and lane + 8 of their outputs.
__global__ void __launch_bounds__(kThreads)
    attend(const float4* q, const float4* k, const float4* v, float4* out, int m, int n) {
  __shared__ Row q_tile[kQueries], k_tile[kKeys], v_tile[kKeys];
  __shared__ float4 weights[kQueries / 4][kKeys + 1];  // [group][key], for the group's 4 queries
  const int group = threadIdx.x / 8, lane = threadIdx.x % 8;
  const int head = blockIdx.y, top = blockIdx.x * kQueries;
  fill(q_tile, q + (head * m + top) * kQuads, m - top);
  float largest[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
  float total[4] = {};  // of this thread's weights
  float4 sums[4][2] = {};

  for (int first = 0; first < n; first += kKeys) {
    fill(k_tile, k + (head * n + first) * kQuads, n - first);
    fill(v_tile, v + (head * n + first) * kQuads, n - first);
    __syncthreads();

    float patch[4][4] = {};
#pragma unroll
    for (int quad = 0; quad < kQuads; ++quad) {
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) {
          add_dot(patch[i][j], q_tile[group + 16 * i][quad], k_tile[lane + 8 * j][quad]);
        }
      }
    }

#pragma unroll
    for (int i = 0; i < 4; ++i) {
      float most = largest[i];
      for (int j = 0; j < 4; ++j) {
        patch[i][j] = first + lane + 8 * j < n ? patch[i][j] / 8 : -INFINITY;
        most = fmaxf(most, patch[i][j]);
      }
      most = largest_in_group(most);
      const float shrink = __expf(largest[i] - most);
      largest[i] = most;
      total[i] *= shrink;
      for (float4& sum : sums[i]) sum = scaled(shrink, sum);
      for (float& cell : patch[i]) total[i] += cell = __expf(cell - most);
    }
    for (int j = 0; j < 4; ++j) {
      weights[group][lane + 8 * j] = {patch[0][j], patch[1][j], patch[2][j], patch[3][j]};
    }
    __syncwarp();  // only this group reads them

#pragma unroll
    for (int key = 0; key < kKeys; ++key) {
      const auto [w0, w1, w2, w3] = weights[group][key];
      const float weight[4] = {w0, w1, w2, w3};
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 2; ++j) add_scaled(sums[i][j], weight[i], v_tile[key][lane + 8 * j]);
      }
    }
    __syncthreads();  // before the tiles are refilled
  }

#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const float share = 1 / sum_of_group(total[i]);
    const int row = top + group + 16 * i;
    for (int j = 0; j < 2 && row < m; ++j) {
      out[(head * m + row) * kQuads + lane + 8 * j] = scaled(share, sums[i][j]);
    }
  }
}
// END SOLUTION

void attention(const float* q, const float* k, const float* v, float* out, int heads, int m,
               int n) {
  // BEGIN SOLUTION: Launch your kernel, with a row of the grid for each head. Check the launch.
  const auto quads = [](const float* cells) { return reinterpret_cast<const float4*>(cells); };
  const dim3 grid((m + kQueries - 1) / kQueries, heads);
  attend<<<grid, kThreads>>>(quads(q), quads(k), quads(v), reinterpret_cast<float4*>(out), m, n);
  CUDA_CHECK(cudaGetLastError());
  // END SOLUTION
}
