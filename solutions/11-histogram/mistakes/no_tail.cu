// loses: any size; says: the last
// The bytes after the last whole vector are never counted.
#include "cuda_check.h"
#include "histogram.h"

constexpr int kThreads = 512;

__global__ void count_bytes(const unsigned char* bytes, unsigned* bins, size_t n) {
  __shared__ unsigned counts[kBins];
  for (int bin = threadIdx.x; bin < kBins; bin += kThreads) counts[bin] = 0;
  __syncthreads();

  const size_t thread = size_t{blockIdx.x} * kThreads + threadIdx.x;
  const size_t stride = size_t{gridDim.x} * kThreads;
  for (size_t i = thread; i < n / 16; i += stride) {
    const uint4 words = reinterpret_cast<const uint4*>(bytes)[i];
    for (const unsigned word : {words.x, words.y, words.z, words.w}) {
      for (int shift = 0; shift < 32; shift += 8) atomicAdd(&counts[word >> shift & 0xff], 1);
    }
  }

  __syncthreads();
  for (int bin = threadIdx.x; bin < kBins; bin += kThreads) atomicAdd(&bins[bin], counts[bin]);
}

void histogram(const unsigned char* bytes, unsigned* bins, size_t n) {
  CUDA_CHECK(cudaMemsetAsync(bins, 0, kBins * sizeof(unsigned)));
  const size_t blocks = min(n / (32 << 10) + 1, size_t{256});
  count_bytes<<<blocks, kThreads>>>(bytes, bins, n);
  CUDA_CHECK(cudaGetLastError());
}
