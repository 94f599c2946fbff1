// Stage 2: a block's queries share tiles of K and V.
#include <cmath>

#include "attention.h"

constexpr int kThreads = 64, kKeys = 32;

__global__ void attend(const float* q, const float* k, const float* v, float* out, int m, int n) {
  __shared__ float k_tile[kKeys][kHeadSize], v_tile[kKeys][kHeadSize];
  // A thread with no query repeats the last one, since it must still help to fill the tiles.
  const int head = blockIdx.y, row = blockIdx.x * kThreads + threadIdx.x;
  const float* own = q + (head * m + min(row, m - 1)) * kHeadSize;
  float query[kHeadSize], sums[kHeadSize] = {}, largest = -INFINITY, total = 0;
  for (int i = 0; i < kHeadSize; ++i) query[i] = own[i] / 8;

  for (int first = 0; first < n; first += kKeys) {
    const int keys = min(kKeys, n - first);
    for (int key = 0; key < keys; ++key) {
      k_tile[key][threadIdx.x] = k[(head * n + first + key) * kHeadSize + threadIdx.x];
      v_tile[key][threadIdx.x] = v[(head * n + first + key) * kHeadSize + threadIdx.x];
    }
    __syncthreads();
    for (int key = 0; key < keys; ++key) {
      float score = 0;
      for (int i = 0; i < kHeadSize; ++i) score += query[i] * k_tile[key][i];
      const float most = fmaxf(largest, score);
      const float shrink = __expf(largest - most), weight = __expf(score - most);
      largest = most;
      total = total * shrink + weight;
      for (int i = 0; i < kHeadSize; ++i) sums[i] = sums[i] * shrink + weight * v_tile[key][i];
    }
    __syncthreads();
  }
  if (row >= m) return;
  for (int i = 0; i < kHeadSize; ++i) out[(head * m + row) * kHeadSize + i] = sums[i] / total;
}

void attention(const float* q, const float* k, const float* v, float* out, int heads, int m,
               int n) {
  attend<<<dim3((m + kThreads - 1) / kThreads, heads), kThreads>>>(q, k, v, out, m, n);
}
