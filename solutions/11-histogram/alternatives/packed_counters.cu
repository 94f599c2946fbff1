// Each block takes one stretch of the array. A lane's part of that fits 16-bit counters, so a word
// holds two bins, and the counters take half the room.
#include "cuda_check.h"
#include "histogram.h"

constexpr int kThreads = 512;
constexpr unsigned kStretch = 1 << 17;

__global__ void count_stretch(const unsigned char* bytes, unsigned* bins, unsigned n) {
  __shared__ unsigned pairs[kBins / 2][32];
  const int lane = threadIdx.x % 32;
  for (int row = threadIdx.x / 32; row < kBins / 2; row += kThreads / 32) pairs[row][lane] = 0;
  __syncthreads();

  const auto count = [&](unsigned byte) { atomicAdd(&pairs[byte / 2][lane], 1U << byte % 2 * 16); };
  const unsigned end = min(n, (blockIdx.x + 1) * kStretch);
  for (unsigned at = blockIdx.x * kStretch + 16 * threadIdx.x; at < end; at += 16 * kThreads) {
    if (at + 16 <= end) {
      const uint4 words = *reinterpret_cast<const uint4*>(bytes + at);
      for (const unsigned word : {words.x, words.y, words.z, words.w}) {
        for (int shift = 0; shift < 32; shift += 8) count(word >> shift & 0xff);
      }
    } else {
      for (unsigned i = at; i < end; ++i) count(bytes[i]);
    }
  }
  __syncthreads();

  const int bin = threadIdx.x;
  if (bin >= kBins) return;
  unsigned sum = 0;
  for (int i = 0; i < 32; ++i) sum += pairs[bin / 2][lane ^ i] >> bin % 2 * 16 & 0xffff;
  if (sum != 0) atomicAdd(&bins[bin], sum);
}

void histogram(const unsigned char* bytes, unsigned* bins, size_t n) {
  CUDA_CHECK(cudaMemset(bins, 0, kBins * sizeof(unsigned)));
  if (n == 0) return;
  count_stretch<<<(n + kStretch - 1) / kStretch, kThreads>>>(bytes, bins, n);
  CUDA_CHECK(cudaGetLastError());
}
