// No global atomics and no memset: each block stores its counts, and a second kernel adds them up.
// Two lanes share a copy, and rows of 32 words hold two bins each.
#include "cuda_check.h"
#include "histogram.h"

constexpr int kCopies = 16;
constexpr int kMostBlocks = 256;

__device__ unsigned partial[kBins][kMostBlocks];

__global__ void count_parts(const uchar4* quads, const unsigned char* bytes, int n) {
  __shared__ unsigned counts[kBins * kCopies];
  for (int i = threadIdx.x; i < kBins * kCopies; i += blockDim.x) counts[i] = 0;
  __syncthreads();
  unsigned* mine = counts + threadIdx.x % kCopies;
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int threads = gridDim.x * blockDim.x;
#pragma unroll 4
  for (int i = thread; i < n / 4; i += threads) {
    const uchar4 quad = quads[i];
    for (const int byte : {quad.x, quad.y, quad.z, quad.w}) atomicAdd(&mine[byte * kCopies], 1);
  }
  if (thread < n % 4) atomicAdd(&mine[bytes[n - 1 - thread] * kCopies], 1);
  __syncthreads();
  if (threadIdx.x >= kBins) return;
  unsigned sum = 0;
  for (int i = 0; i < kCopies; ++i) {
    sum += counts[threadIdx.x * kCopies + (threadIdx.x / 2 + i) % kCopies];
  }
  partial[threadIdx.x][blockIdx.x] = sum;
}

// A warp for each bin.
__global__ void add_parts(unsigned* bins, int parts) {
  unsigned sum = 0;
  for (int i = threadIdx.x; i < parts; i += 32) sum += partial[blockIdx.x][i];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x == 0) bins[blockIdx.x] = sum;
}

void histogram(const unsigned char* bytes, unsigned* bins, size_t n) {
  const int blocks = min(static_cast<int>(n / 16384) + 1, kMostBlocks);
  count_parts<<<blocks, 1024>>>(reinterpret_cast<const uchar4*>(bytes), bytes, n);
  add_parts<<<kBins, 32>>>(bins, blocks);
  CUDA_CHECK(cudaGetLastError());
}
