// Counts bytes as fast as memory delivers them, whatever their values.
//
// As in the reference, each lane counts in a bank of its own, so a warp's atomic always takes one
// turn. That leaves memory as the limit. So each thread asks for its next vectors before it counts
// the present ones, and only as many blocks run as the GPU holds, each merging its counts once.
#include <algorithm>

#include "cuda_check.h"
#include "histogram.h"

namespace {

constexpr int kThreads = 512;
constexpr int kBlocksPerSm = 2;
constexpr int kVectors = 4;  // of 16 bytes, that a thread has on their way
constexpr int kTile = kThreads * kVectors;
constexpr int kLanes = 32;

// `column` is the lane's counter for bin 0.
__device__ void count_vector(uint4 vector, unsigned* column) {
  for (const unsigned word : {vector.x, vector.y, vector.z, vector.w}) {
#pragma unroll
    for (int i = 0; i < 4; ++i) atomicAdd(&column[__byte_perm(word, 0, 0x4440 + i) * kLanes], 1);
  }
}

__global__ __launch_bounds__(kThreads,
                             kBlocksPerSm) void count_bytes(const unsigned char* __restrict__ bytes,
                                                            unsigned* bins, size_t n) {
  __shared__ unsigned counts[kBins][kLanes];
  const int lane = threadIdx.x % kLanes;
  unsigned* const column = &counts[0][lane];
  const uint4* const vectors = reinterpret_cast<const uint4*>(bytes);
  const size_t vector_count = n / sizeof(uint4);
  const size_t tiles = vector_count / kTile;

  uint4 ahead[kVectors];
  const auto fetch = [&](size_t tile) {
    if (tile >= tiles) return;
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
      ahead[i] = __ldcs(&vectors[tile * kTile + i * kThreads + threadIdx.x]);
    }
  };
  fetch(blockIdx.x);
  for (int bin = threadIdx.x / kLanes; bin < kBins; bin += kThreads / kLanes) counts[bin][lane] = 0;
  __syncthreads();

  for (size_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    uint4 present[kVectors];
#pragma unroll
    for (int i = 0; i < kVectors; ++i) present[i] = ahead[i];
    fetch(tile + gridDim.x);
#pragma unroll
    for (const uint4 vector : present) count_vector(vector, column);
  }

  // What is left of a tile goes to the last block, which never has more tiles than another.
  if (blockIdx.x == gridDim.x - 1) {
    for (size_t i = tiles * kTile + threadIdx.x; i < vector_count; i += kThreads) {
      count_vector(vectors[i], column);
    }
    const size_t i = vector_count * sizeof(uint4) + threadIdx.x;
    if (i < n) atomicAdd(&column[bytes[i] * kLanes], 1);
  }
  __syncthreads();

  if (threadIdx.x >= kBins) return;
  unsigned sum = 0;
#pragma unroll
  for (int i = 0; i < kLanes; ++i) sum += counts[threadIdx.x][lane ^ i];
  if (sum > 0) atomicAdd(&bins[threadIdx.x], sum);
}

}  // namespace

void histogram(const unsigned char* bytes, unsigned* bins, size_t n) {
  int device = 0;
  int sms = 0;
  CUDA_CHECK(cudaGetDevice(&device));
  CUDA_CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device));
  const size_t blocks = std::clamp<size_t>(n / sizeof(uint4) / kTile, 1, sms * kBlocksPerSm);
  CUDA_CHECK(cudaMemsetAsync(bins, 0, kBins * sizeof(unsigned)));
  count_bytes<<<blocks, kThreads>>>(bytes, bins, n);
  CUDA_CHECK(cudaGetLastError());
}
