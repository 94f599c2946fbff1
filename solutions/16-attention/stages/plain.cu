// Attention as it is defined: a product, a softmax, and another product. The scores go through
// device memory.
#include <cmath>

#include "attention.h"
#include "cuda_check.h"

// A thread for each score. In all three kernels, a row is one query of one head.
__global__ void score(const float* q, const float* k, float* scores, int m, int n) {
  const int row = blockIdx.x, key = blockIdx.y * blockDim.x + threadIdx.x;
  if (key >= n) return;
  const auto* query = reinterpret_cast<const float4*>(q + row * kHeadSize);
  const auto* other = reinterpret_cast<const float4*>(k + (row / m * n + key) * kHeadSize);
  float sum = 0;
  for (int i = 0; i < kHeadSize / 4; ++i) {
    const float4 x = query[i], y = other[i];
    sum += x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;
  }
  scores[size_t(row) * n + key] = sum / 8;
}

// A warp for each row.
__global__ void softmax(float* scores, int n) {
  float* row = scores + size_t{blockIdx.x} * n;
  float largest = -INFINITY, total = 0;
  for (int key = threadIdx.x; key < n; key += 32) largest = fmaxf(largest, row[key]);
  for (int i = 1; i < 32; i *= 2) largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, i));
  for (int key = threadIdx.x; key < n; key += 32) total += expf(row[key] - largest);
  for (int i = 1; i < 32; i *= 2) total += __shfl_xor_sync(~0u, total, i);
  for (int key = threadIdx.x; key < n; key += 32) row[key] = expf(row[key] - largest) / total;
}

// A warp for each row, and a thread for each two outputs.
__global__ void mix(const float* weights, const float* v, float* out, int m, int n) {
  const int row = blockIdx.x;
  const auto* values = reinterpret_cast<const float2*>(v + row / m * n * kHeadSize) + threadIdx.x;
  float2 sum = {};
  for (int key = 0; key < n; ++key) {
    const float weight = weights[size_t(row) * n + key];
    const float2 value = values[key * kHeadSize / 2];
    sum = {sum.x + weight * value.x, sum.y + weight * value.y};
  }
  reinterpret_cast<float2*>(out + row * kHeadSize)[threadIdx.x] = sum;
}

void attention(const float* q, const float* k, const float* v, float* out, int heads, int m,
               int n) {
  float* scores;
  CUDA_CHECK(cudaMalloc(&scores, sizeof(float) * heads * m * n));
  score<<<dim3(heads * m, (n + 127) / 128), 128>>>(q, k, scores, m, n);
  softmax<<<heads * m, 32>>>(scores, n);
  mix<<<heads * m, 32>>>(scores, v, out, m, n);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaFree(scores));
}
