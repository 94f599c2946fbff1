// Kogge and Stone's steps between two shared buffers. One thread looks back, and a sum shares a
// word with its state, so there is no fence.
#include "scan.h"

constexpr int kThreads = 256;
constexpr int kQuads = 2;  // side by side, for each thread
constexpr int kTile = kThreads * kQuads * 4;
constexpr unsigned long long kAggregate = 1ULL << 32, kInclusive = 2ULL << 32;

__device__ unsigned kogge_stone(unsigned value) {
  __shared__ unsigned buffers[2][kThreads];
  for (int stride = 1, side = 0; stride < kThreads; stride *= 2, side ^= 1) {
    buffers[side][threadIdx.x] = value;
    __syncthreads();
    if (threadIdx.x >= stride) value += buffers[side][threadIdx.x - stride];
  }
  return value;
}

__global__ void single_pass(const unsigned* in, unsigned* out, int n, unsigned long long* words) {
  __shared__ int tile;
  __shared__ unsigned before;
  if (threadIdx.x == 0) tile = atomicAdd(words + gridDim.x, 1);
  __syncthreads();
  const int first = tile * kTile + threadIdx.x * kQuads * 4;
  const bool is_whole = first + kQuads * 4 <= n;

  alignas(16) unsigned values[kQuads * 4];
  if (is_whole) {
    for (int q = 0; q < kQuads; ++q) {
      reinterpret_cast<uint4*>(values)[q] = reinterpret_cast<const uint4*>(in + first)[q];
    }
  } else {
    for (int k = 0; k < kQuads * 4; ++k) values[k] = first + k < n ? in[first + k] : 0;
  }
  unsigned own = 0;
  for (unsigned& value : values) value = own += value;
  const unsigned through = kogge_stone(own);

  if (threadIdx.x == kThreads - 1) {
    atomicExch(words + tile, kAggregate | through);
    unsigned sum = 0;
    for (int other = tile - 1; other >= 0;) {
      const unsigned long long word = atomicAdd(words + other, 0);
      if (word == 0) continue;
      sum += static_cast<unsigned>(word);
      if (word >= kInclusive) break;
      --other;
    }
    atomicExch(words + tile, kInclusive | (sum + through));
    before = sum;
  }
  __syncthreads();

  for (unsigned& value : values) value += before + through - own;
  if (is_whole) {
    for (int q = 0; q < kQuads; ++q) {
      reinterpret_cast<uint4*>(out + first)[q] = reinterpret_cast<const uint4*>(values)[q];
    }
  } else {
    for (int k = 0; k < kQuads * 4; ++k) {
      if (first + k < n) out[first + k] = values[k];
    }
  }
}

void scan(const unsigned* in, unsigned* out, int n, void* scratch) {
  const int tiles = n / kTile + 1;
  cudaMemsetAsync(scratch, 0, (tiles + 1) * sizeof(unsigned long long));
  single_pass<<<tiles, kThreads>>>(in, out, n, static_cast<unsigned long long*>(scratch));
}

__global__ void mark(const unsigned* in, unsigned* marks, int n) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < n) marks[i] = in[i] != 0;
}

__global__ void scatter(const unsigned* in, const unsigned* counts, unsigned* out, int n) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i < n && in[i] != 0) out[counts[i] - 1] = in[i];
}

int compact(const unsigned* in, unsigned* out, int n, void* scratch) {
  if (n == 0) return 0;
  const int blocks = (n + kThreads - 1) / kThreads;
  unsigned* counts = static_cast<unsigned*>(scratch);
  mark<<<blocks, kThreads>>>(in, counts, n);
  scan(counts, counts, n, counts + n + n % 2);
  scatter<<<blocks, kThreads>>>(in, counts, out, n);
  int count = 0;
  cudaMemcpy(&count, counts + n - 1, sizeof(count), cudaMemcpyDeviceToHost);
  return count;
}
