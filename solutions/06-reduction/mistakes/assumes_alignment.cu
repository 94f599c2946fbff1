// loses: any address; finding: misaligned
// The tail is handled, but `values` is taken to be a multiple of 16 bytes.
#include "sum.h"

__global__ void add_up(const float* values, float* total, size_t n) {
  float sum = 0;
  const size_t first = blockIdx.x * blockDim.x + threadIdx.x;
  for (size_t i = first; i < n / 4; i += gridDim.x * blockDim.x) {
    const float4 quad = reinterpret_cast<const float4*>(values)[i];
    sum += quad.x + quad.y + quad.z + quad.w;
  }
  if (first < n % 4) sum += values[n - 1 - first];
  for (int mask = 1; mask < 32; mask *= 2) sum += __shfl_xor_sync(0xffffffff, sum, mask);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

void sum(const float* values, float* total, size_t n) {
  cudaMemset(total, 0, sizeof(float));
  const int blocks = n < 100000 ? 8 : 1024;
  add_up<<<blocks, 256>>>(values, total, n);
}
