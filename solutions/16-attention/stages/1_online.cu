// Stage 1: each thread takes one query through all the keys, with an online softmax.
#include <cmath>

#include "attention.h"

__global__ void attend(const float* q, const float* k, const float* v, float* out, int m, int n) {
  const int head = blockIdx.y, row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m) return;
  float query[kHeadSize], sums[kHeadSize] = {}, largest = -INFINITY, total = 0;
  for (int i = 0; i < kHeadSize; ++i) query[i] = q[(head * m + row) * kHeadSize + i] / 8;

  for (int key = head * n; key < (head + 1) * n; ++key) {
    float score = 0;
    for (int i = 0; i < kHeadSize; ++i) score += query[i] * k[key * kHeadSize + i];
    const float most = fmaxf(largest, score);
    const float shrink = __expf(largest - most), weight = __expf(score - most);
    largest = most;
    total = total * shrink + weight;
    for (int i = 0; i < kHeadSize; ++i)
      sums[i] = sums[i] * shrink + weight * v[key * kHeadSize + i];
  }
  for (int i = 0; i < kHeadSize; ++i) out[(head * m + row) * kHeadSize + i] = sums[i] / total;
}

void attention(const float* q, const float* k, const float* v, float* out, int heads, int m,
               int n) {
  attend<<<dim3((m + 127) / 128, heads), 128>>>(q, k, v, out, m, n);
}
