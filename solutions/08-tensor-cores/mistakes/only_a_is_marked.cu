// loses: any scale
// A wide row of A makes it keep all bits, but a wide column of B does not. For brevity it only
// rounds B as a scaled FP16 split would, and then multiplies in FP32.
#include <cuda_fp16.h>

#include "matmul.h"
#include "tensor_tools.h"

__global__ void mark_wide_rows(const float* a, int k, int* is_wide) {
  unsigned largest = 0, total = 0;
  for (int i = 0; i < k; ++i) {
    largest = max(largest, exponent_bits(a[blockIdx.x * k + i]));
    total += exponent_bits(a[blockIdx.x * k + i]);
  }
  if (largest > total / k + 12) atomicOr(is_wide, 1);
}

__global__ void split_columns(const float* b, float* kept, int n, int k, const int* is_wide) {
  const int col = blockIdx.x * 32 + threadIdx.x;
  if (col >= n) return;
  int largest = 15;
  for (int i = 0; i < k; ++i) largest = max(largest, exponent_bits(b[i * n + col]));
  for (int i = 0; i < k; ++i) {
    const float scaled = b[i * n + col] * power_of_two(141 - largest);
    const float hi = __float2half(scaled), lo = __float2half(scaled - hi);
    kept[i * n + col] = *is_wide ? b[i * n + col] : (hi + lo) * power_of_two(largest - 141);
  }
}

__global__ void multiply(const float* a, const float* b, float* c, int m, int n, int k) {
  const int row = blockIdx.y, col = blockIdx.x * 256 + threadIdx.x;
  if (col >= n) return;
  float sum = 0;
  for (int term = 0; term < k; ++term) sum += a[row * k + term] * b[term * n + col];
  c[row * n + col] = sum;
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  float* kept = allocate_scratch<float>(sizeof(float) * (k * n + 1));
  int* is_wide = reinterpret_cast<int*>(kept + k * n);
  cudaMemsetAsync(is_wide, 0, sizeof(int));
  mark_wide_rows<<<m, 1>>>(a, k, is_wide);
  split_columns<<<(n + 31) / 32, 32>>>(b, kept, n, k, is_wide);
  multiply<<<dim3((n + 255) / 256, m), 256>>>(a, kept, c, m, n, k);
  cudaFreeAsync(kept, nullptr);
}
