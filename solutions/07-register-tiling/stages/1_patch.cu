// Stage 1: a patch in registers, for whole tiles only.
#include "matmul.h"

constexpr int kTile = 128;  // a block computes kTile x kTile cells of C,
constexpr int kDepth = 8;   // and takes kDepth terms of their sums at a step
constexpr int kPatch = 8;
constexpr int kAcross = kTile / kPatch;
constexpr int kThreads = kAcross * kAcross;

__global__ void matmul_kernel(const float* a, const float* b, float* c, int /*m*/, int n, int k) {
  __shared__ float a_tile[kTile][kDepth], b_tile[kDepth][kTile];
  const int top = blockIdx.y * kTile, left = blockIdx.x * kTile;
  const int y = threadIdx.x / kAcross * kPatch, x = threadIdx.x % kAcross * kPatch;
  float sums[kPatch][kPatch] = {};
  for (int first = 0; first < k; first += kDepth) {
    for (int t = threadIdx.x; t < kTile * kDepth; t += kThreads) {
      a_tile[t / kDepth][t % kDepth] = a[(top + t / kDepth) * k + first + t % kDepth];
      b_tile[t / kTile][t % kTile] = b[(first + t / kTile) * n + left + t % kTile];
    }
    __syncthreads();
    for (int term = 0; term < kDepth; ++term) {
      for (int i = 0; i < kPatch; ++i) {
        for (int j = 0; j < kPatch; ++j) sums[i][j] += a_tile[y + i][term] * b_tile[term][x + j];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < kPatch; ++i) {
    for (int j = 0; j < kPatch; ++j) c[(top + y + i) * n + left + x + j] = sums[i][j];
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  const dim3 grid((n + kTile - 1) / kTile, (m + kTile - 1) / kTile);
  matmul_kernel<<<grid, kThreads>>>(a, b, c, m, n, k);
}
