// Lab 11: counts how often each byte occurs.
#include "cuda_check.h"
#include "histogram.h"

constexpr int kThreads = 512;

// BEGIN SOLUTION: Stage 2. Helpers go here, such as one that counts the four bytes of a word.
constexpr int kLanes = 32;

// A lane's counters are a column of the array, so they all lie in that lane's bank.
using Counts = unsigned[kBins][kLanes];

__device__ void count_byte(Counts& counts, unsigned byte) {
  // Other warps have a lane of the same number, so it must still be atomic.
  atomicAdd(&counts[byte][threadIdx.x % kLanes], 1);
}

__device__ void count_word(Counts& counts, unsigned word) {
  for (int shift = 0; shift < 32; shift += 8) count_byte(counts, word >> shift & 0xff);
}
// END SOLUTION

__global__ void count_bytes(const unsigned char* bytes, unsigned* bins, size_t n) {
  // BEGIN SOLUTION: Stage 1. Declare the block's own counters in shared memory, and zero them.
  __shared__ Counts counts;
  const int lane = threadIdx.x % kLanes;
  for (int bin = threadIdx.x / kLanes; bin < kBins; bin += kThreads / kLanes) counts[bin][lane] = 0;
  __syncthreads();  // No thread may count before every counter is 0.
  // END SOLUTION

  // BEGIN SOLUTION: Count this thread's bytes in a grid-stride loop: at stage 2, 16 at a time.
  const size_t thread = size_t{blockIdx.x} * kThreads + threadIdx.x;
  const size_t stride = size_t{gridDim.x} * kThreads;
  for (size_t i = thread; i < n / 16; i += stride) {
    const uint4 words = reinterpret_cast<const uint4*>(bytes)[i];
    for (const unsigned word : {words.x, words.y, words.z, words.w}) count_word(counts, word);
  }
  const size_t tail = n - n % 16;
  if (tail + thread < n) count_byte(counts, bytes[tail + thread]);
  // END SOLUTION

  // BEGIN SOLUTION: Stage 1. Once the whole block has counted, add its counters to `bins`.
  __syncthreads();  // A thread next reads what all of the block has counted.
  for (int bin = threadIdx.x; bin < kBins; bin += kThreads) {
    unsigned sum = 0;
    // Each lane starts at its own column, so these reads do not meet in a bank either.
    for (int i = 0; i < kLanes; ++i) sum += counts[bin][(lane + i) % kLanes];
    if (sum > 0) atomicAdd(&bins[bin], sum);
  }
  // END SOLUTION
}

void histogram(const unsigned char* bytes, unsigned* bins, size_t n) {
  // BEGIN SOLUTION: Zero the bins, launch blocks of kThreads, and check the launch.
  CUDA_CHECK(cudaMemsetAsync(bins, 0, kBins * sizeof(unsigned)));

  // Zeroing and merging cost a block the same however little it counts, so give each enough to do.
  constexpr size_t kLeastBytesOfABlock = 32 << 10;
  constexpr size_t kMostBlocks = 256;
  const size_t blocks = min(n / kLeastBytesOfABlock + 1, kMostBlocks);
  count_bytes<<<blocks, kThreads>>>(bytes, bins, n);
  CUDA_CHECK(cudaGetLastError());
  // END SOLUTION
}
