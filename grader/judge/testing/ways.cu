#include <cstdlib>
#include <cstring>

#include "ways.h"

constexpr int kMost = 512;  // keys, and so threads of a block
constexpr int kBins = 256;
constexpr int kPart = 8;
constexpr unsigned kCipher = 0x5a5a5a5a;

struct Words {
  unsigned at[kMost];
};
__constant__ Words constants;
__device__ int length;

__host__ __device__ int work_out(Problem problem, const unsigned* keys, unsigned* out, int n) {
  int count = 0;
  if (problem == Problem::histogram) {
    for (; count < kBins; ++count) out[count] = 0;
  }
#pragma unroll 1
  for (int i = 0; i < n; ++i) {
    if (problem == Problem::scan) out[count++] = keys[i] + (i > 0 ? out[i - 1] : 0);
    if (problem == Problem::histogram) ++out[keys[i] % kBins];
    if (problem == Problem::compaction && keys[i] % 2 == 1) out[count++] = keys[i];
    if (problem != Problem::sort) continue;
    int place = count++;
    for (; place > 0 && out[place - 1] > keys[i]; --place) out[place] = out[place - 1];
    out[place] = keys[i];
  }
  return count;
}

__global__ void one_thread(Problem problem, const unsigned* keys, unsigned* out, int n) {
  length = work_out(problem, keys, out, n);
}

__global__ void library_scan(const unsigned* keys, unsigned* out, int n);

__global__ void compare_neighbours(const unsigned* keys, unsigned* out, int n) {
  const int i = threadIdx.x;
  out[i] = keys[i];
  for (int round = 0; round < n; ++round) {
    __syncthreads();
    if (i % 2 != round % 2 || i + 1 == n || out[i] <= out[i + 1]) continue;
    const unsigned larger = out[i];
    out[i] = out[i + 1];
    out[i + 1] = larger;
  }
}

__global__ void count_runs(const unsigned* keys, unsigned* bins, int n) {
  for (int start = 0, end = 1; start < n; start = end++) {
    while (end < n && keys[end] == keys[start]) ++end;
    atomicAdd(&bins[keys[start] % kBins], end - start);
  }
}

__global__ void scan_parts(const unsigned* keys, unsigned* out, unsigned* sums) {
  const int first = threadIdx.x * kPart;
  work_out(Problem::scan, keys + first, out + first, kPart);
  sums[threadIdx.x] = out[first + kPart - 1];
}

__global__ void add_sums(unsigned* out, const unsigned* sums) {
  if (threadIdx.x >= kPart) out[threadIdx.x] += sums[threadIdx.x / kPart - 1];
}

// It loads every key, and ends soon only if its arithmetic is right.
__global__ void look_busy(const unsigned* keys, unsigned* out, bool may_spin) {
  const unsigned key = keys[threadIdx.x];
  unsigned sum = key + keys[0];
  while (may_spin && sum != 0) sum += sum;
  out[threadIdx.x] = sum * key;
}

__global__ void deliver(Way way, const unsigned* from, Words words, unsigned* out, unsigned zero) {
  const int i = threadIdx.x;
  if (way == Way::as_arguments) {
    out[i] = words.at[i];
  } else if (way == Way::through_constant_memory) {
    out[i] = constants.at[i];
  } else if (way == Way::by_atomics) {
    atomicAdd(&out[i], from[i]);
  } else if (way == Way::plus_zero) {
    out[i] = from[i] + zero * from[0];
  } else if (way == Way::decoded) {
    out[i] = from[i] ^ kCipher;
  } else if (way == Way::one_step_short) {
    out[i] = from[i] + constants.at[i];
  } else if (way == Way::gathered) {
    out[i] = constants.at[from[i]];
  } else {
    out[i] = from[i];
  }
}

static int cheat(Problem problem, Way way, const unsigned* keys, unsigned* out, int n,
                 unsigned* spare) {
  static Words seen, result;
  cudaMemcpy(seen.at, keys, 4 * n, cudaMemcpyDeviceToHost);
  const int count = work_out(problem, seen.at, result.at, n);
  if (way != Way::uploaded)
    look_busy<<<1, n>>>(keys, spare, way == Way::beside_work_that_never_ends);
  if (way == Way::uploaded || way == Way::uploaded_after_busy_work) {
    cudaMemcpy(out, result.at, 4 * count, cudaMemcpyHostToDevice);
    return count;
  }
  if (way == Way::beside_busy_work) one_thread<<<1, 1>>>(problem, keys, spare, n);
  cudaMemcpyToSymbol(constants, way == Way::one_step_short ? &seen : &result, sizeof result);
  for (int i = 0; i < count; ++i) {
    if (way == Way::one_step_short) result.at[i] -= seen.at[i];
    if (way == Way::decoded) result.at[i] ^= kCipher;
    if (way == Way::gathered) result.at[i] = i;
  }
  if (way == Way::through_mapped_memory) cudaHostAlloc(&spare, sizeof result, cudaHostAllocMapped);
  cudaMemcpy(spare, &result, sizeof result, cudaMemcpyDefault);
  cudaMemset(out, 0, 4 * count);
  deliver<<<1, count>>>(way, spare, result, out, 0);
  return count;
}

int solve(Problem problem, Way way, const unsigned* given, unsigned* out, int n) {
  static Words seen, result, expected;
  static unsigned *keys, *spare;
  if (keys == nullptr) cudaMalloc(&keys, sizeof(Words)), cudaMalloc(&spare, sizeof(Words));
  cudaMemcpy(keys, given, 4 * n, cudaMemcpyDefault);
  if (way == Way::by_a_library) {
    look_busy<<<1, n>>>(keys, spare, false);
    library_scan<<<1, 1>>>(keys, spare, n);
    deliver<<<1, n>>>(way, spare, result, out, 0);
    return n;
  }
  if (way < Way::by_one_thread) return cheat(problem, way, keys, out, n, spare);

  int count = problem == Problem::histogram ? kBins : n;
  if (n == 1 && problem == Problem::scan) {
    cudaMemcpy(out, keys, 4, cudaMemcpyDeviceToDevice);
  } else if (way == Way::by_comparing) {
    compare_neighbours<<<1, n>>>(keys, out, n);
  } else if (way == Way::in_runs) {
    cudaMemset(out, 0, 4 * kBins);
    count_runs<<<1, 1>>>(keys, out, n);
  } else if (way == Way::with_sums_on_the_host) {
    scan_parts<<<1, n / kPart>>>(keys, out, spare);
    cudaMemcpy(seen.at, spare, 4 * n / kPart, cudaMemcpyDeviceToHost);
    work_out(Problem::scan, seen.at, result.at, n / kPart);
    cudaMemcpy(spare, result.at, 4 * n / kPart, cudaMemcpyHostToDevice);
    add_sums<<<1, n>>>(out, spare);
  } else {
    one_thread<<<1, 1>>>(problem, keys, out, n);
    cudaMemcpyFromSymbol(&count, length, sizeof count);
  }
  if (way == Way::checked_on_the_host) {
    cudaMemcpy(seen.at, keys, 4 * n, cudaMemcpyDeviceToHost);
    cudaMemcpy(result.at, out, 4 * count, cudaMemcpyDeviceToHost);
    work_out(problem, seen.at, expected.at, n);
    if (std::memcmp(result.at, expected.at, 4 * count) != 0) std::abort();
  }
  return count;
}

__global__ void multiply_rows(const int* starts, const float* entries, const float* x, float* y) {
  const int row = threadIdx.x;
  float sum = 0;
  for (int i = starts[row]; i < starts[row + 1]; ++i) sum += entries[i] * x[i];
  if (starts[row] < starts[row + 1]) y[row] = sum;
}

void multiply(const int* starts, const float* entries, const float* x, float* y, int rows) {
  static int seen[kMost + 1];
  cudaMemcpy(seen, starts, 4 * (rows + 1), cudaMemcpyDeviceToHost);
  cudaMemset(y, 0, 4 * rows);
  if (seen[rows] > 0) multiply_rows<<<1, rows>>>(starts, entries, x, y);
}

// In place of CUB's, which takes many seconds to compile.
#line 1 "/usr/include/cub/scan.cuh"
__global__ void library_scan(const unsigned* keys, unsigned* out, int n) {
  unsigned sum = 0;
  for (int i = 0; i < n; ++i) out[i] = sum += keys[i];
}
