// Each program is rebuilt so that its hazard cannot arise.
#include <climits>

#include "bugs.h"

constexpr int kBlock = 256;
constexpr unsigned kAllLanes = 0xffffffff;

int blocks_for(int n) { return (n + kBlock - 1) / kBlock; }

__device__ int warp_sum(int value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(kAllLanes, value, step);
  return value;
}

__global__ void subtract(const int* x, int* y, int n) {
  const int i = blockIdx.x * kBlock + threadIdx.x;
  if (i < n - 1) y[i] = x[i + 1] - x[i];
}

void differences(const int* x, int* y, int n) { subtract<<<blocks_for(n), kBlock>>>(x, y, n); }

__device__ int the_total;

__global__ void add_all(const int* x, int n) {
  int part = 0;
  for (int i = blockIdx.x * kBlock + threadIdx.x; i < n; i += gridDim.x * kBlock) part += x[i];
  part = warp_sum(part);
  if (threadIdx.x % 32 == 0) atomicAdd(&the_total, part);
}

int total(const int* x, int n) {
  int sum = 0;
  cudaMemcpyToSymbol(the_total, &sum, sizeof sum);
  add_all<<<32, kBlock>>>(x, n);
  cudaMemcpyFromSymbol(&sum, the_total, sizeof sum);
  return sum;
}

__global__ void count_by_block(const int* x, int n, int limit, int* count) {
  const int i = blockIdx.x * kBlock + threadIdx.x;
  const int found = __syncthreads_count(i < n && x[i] > limit);
  if (threadIdx.x == 0) atomicAdd(count, found);
}

void count_above(const int* x, int n, int limit, int* count) {
  cudaMemset(count, 0, sizeof(int));
  count_by_block<<<blocks_for(n), kBlock>>>(x, n, limit, count);
}

// One warp takes each row of `length` elements.
__global__ void sum_by_warp(const int* x, int* sums, int length, int n) {
  const int end = min(n, (blockIdx.x + 1) * length);
  int part = 0;
  for (int i = blockIdx.x * length + threadIdx.x; i < end; i += 32) part += x[i];
  part = warp_sum(part);
  if (threadIdx.x == 0) sums[blockIdx.x] = part;
}

void row_sums(const int* x, int* sums, int rows, int columns) {
  sum_by_warp<<<rows, 32>>>(x, sums, columns, rows * columns);
}

void run_sums(const int* x, int* sums, int n) {
  sum_by_warp<<<blocks_for(n), 32>>>(x, sums, 256, n);
}

__global__ void largest_by_block(const int* x, int n, int* results) {
  __shared__ int best[kBlock];
  const int t = threadIdx.x;
  int own = INT_MIN;
  for (int i = blockIdx.x * kBlock + t; i < n; i += gridDim.x * kBlock) own = max(own, x[i]);
  best[t] = own;
  for (int half = kBlock / 2; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) best[t] = max(best[t], best[t + half]);
  }
  if (t == 0) results[blockIdx.x] = best[0];
}

void largest(const int* x, int n, int* result) {
  int* posted = nullptr;
  cudaMalloc(&posted, blocks_for(n) * sizeof(int));
  largest_by_block<<<blocks_for(n), kBlock>>>(x, n, posted);
  largest_by_block<<<1, kBlock>>>(posted, blocks_for(n), result);
  cudaFree(posted);
}
