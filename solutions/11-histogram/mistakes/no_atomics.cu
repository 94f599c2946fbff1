// loses: whole vectors; finding: race
// Threads that meet the same value overwrite each other's counts.
#include "cuda_check.h"
#include "histogram.h"

constexpr int kThreads = 512;

__global__ void count_bytes(const unsigned char* bytes, unsigned* bins, size_t n) {
  __shared__ unsigned counts[kBins];
  for (int bin = threadIdx.x; bin < kBins; bin += kThreads) counts[bin] = 0;
  __syncthreads();

  const size_t thread = size_t{blockIdx.x} * kThreads + threadIdx.x;
  const size_t stride = size_t{gridDim.x} * kThreads;
  for (size_t i = thread; i < n; i += stride) ++counts[bytes[i]];

  __syncthreads();
  for (int bin = threadIdx.x; bin < kBins; bin += kThreads) atomicAdd(&bins[bin], counts[bin]);
}

void histogram(const unsigned char* bytes, unsigned* bins, size_t n) {
  CUDA_CHECK(cudaMemsetAsync(bins, 0, kBins * sizeof(unsigned)));
  const size_t blocks = min(n / (32 << 10) + 1, size_t{256});
  count_bytes<<<blocks, kThreads>>>(bytes, bins, n);
  CUDA_CHECK(cudaGetLastError());
}
