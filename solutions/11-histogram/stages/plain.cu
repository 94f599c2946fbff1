// Every byte is one atomic in global memory.
#include "cuda_check.h"
#include "histogram.h"

constexpr int kThreads = 512;

__global__ void count_bytes(const unsigned char* bytes, unsigned* bins, size_t n) {
  const size_t thread = size_t{blockIdx.x} * kThreads + threadIdx.x;
  const size_t stride = size_t{gridDim.x} * kThreads;
  for (size_t i = thread; i < n; i += stride) atomicAdd(&bins[bytes[i]], 1);
}

void histogram(const unsigned char* bytes, unsigned* bins, size_t n) {
  CUDA_CHECK(cudaMemsetAsync(bins, 0, kBins * sizeof(unsigned)));
  const size_t blocks = min(n / (32 << 10) + 1, size_t{256});
  count_bytes<<<blocks, kThreads>>>(bytes, bins, n);
  CUDA_CHECK(cudaGetLastError());
}
