// Queries and sums stay in registers. Four lanes share four queries, each with a quarter of every
// row. They add up their parts of the scores by shuffles, and rescale only for a new largest score.
#include <cmath>

#include "attention.h"

constexpr int kThreads = 128, kKeys = 32;  // and one query for each thread

__global__ void __launch_bounds__(kThreads)
    attend(const float4* q, const float4* k, const float4* v, float4* out, int m, int n) {
  __shared__ float4 k_tile[kKeys * 16], v_tile[kKeys * 16];
  const int head = blockIdx.y, row = blockIdx.x * kThreads + threadIdx.x, lane = threadIdx.x % 4;
  // Index i is for the query of lane ^ i, so index 0 is the one whose softmax this thread keeps.
  float4 query[4][4], sums[4][4] = {};
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j)
      query[i][j] = q[(head * m + min(row ^ i, m - 1)) * 16 + 4 * j + lane];
  }
  float largest = -INFINITY, total = 0;
  const auto of_query = [](int i, float x) { return i == 0 ? x : __shfl_xor_sync(~0u, x, i); };

  for (int first = 0; first < n; first += kKeys) {
    __syncthreads();
    for (int round = 0, i = threadIdx.x; round < 4; ++round, i += kThreads) {
      const int from = (head * n + min(first + i / 16, n - 1)) * 16 + i % 16;
      k_tile[i] = k[from];
      v_tile[i] = v[from];
    }
    __syncthreads();
    for (int key = 0; key < min(kKeys, n - first); ++key) {
      float score = 0;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        float part = 0;
        for (int j = 0; j < 4; ++j) {
          const float4 x = query[i][j], y = k_tile[16 * key + 4 * j + lane];
          part = fmaf(x.x, y.x, fmaf(x.y, y.y, fmaf(x.z, y.z, fmaf(x.w, y.w, part))));
        }
        score += of_query(i, part) / 8;
      }
      // A weight of up to e^8 does no harm, so after the first key this is rare.
      if (__any_sync(~0u, score > largest + 8)) {
        const float shrink = __expf(largest - fmaxf(largest, score));
        largest = fmaxf(largest, score);
        total *= shrink;
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const float by = of_query(i, shrink);
          for (float4& s : sums[i]) s = {s.x * by, s.y * by, s.z * by, s.w * by};
        }
      }
      const float weight = __expf(score - largest);
      total += weight;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float w = of_query(i, weight);
        for (int j = 0; j < 4; ++j) {
          const float4 s = sums[i][j], x = v_tile[16 * key + 4 * j + lane];
          sums[i][j] = {s.x + w * x.x, s.y + w * x.y, s.z + w * x.z, s.w + w * x.w};
        }
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const float by = of_query(i, 1 / total);
    for (int j = 0; j < 4 && (row ^ i) < m; ++j) {
      const float4 s = sums[i][j];
      out[(head * m + (row ^ i)) * 16 + 4 * j + lane] = {s.x * by, s.y * by, s.z * by, s.w * by};
    }
  }
}

void attention(const float* q, const float* k, const float* v, float* out, int heads, int m,
               int n) {
  attend<<<dim3((m + kThreads - 1) / kThreads, heads), kThreads>>>(
      (const float4*)q, (const float4*)k, (const float4*)v, (float4*)out, m, n);
}
