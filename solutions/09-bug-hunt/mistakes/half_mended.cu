// loses: differences, total, count_above, row_sums, run_sums, largest; finding: race
// A likely first try at each program.
#include <climits>

#include "bugs.h"

constexpr int kBlock = 256;

int blocks_for(int n) { return (n + kBlock - 1) / kBlock; }

__global__ void differences_kernel(const int* x, int* y, int n) {
  __shared__ int tile[kBlock + 1];
  const int t = threadIdx.x;
  const int i = blockIdx.x * kBlock + t;
  if (i < n) tile[t] = x[i];
  if (t == 0 && i + kBlock <= n) tile[kBlock] = x[i + kBlock];  // one too far
  __syncthreads();
  if (i < n - 1) y[i] = tile[t + 1] - tile[t];
}

void differences(const int* x, int* y, int n) {
  differences_kernel<<<blocks_for(n), kBlock>>>(x, y, n);
}

__global__ void total_kernel(const int* x, int n, int* sum) {
  const int i = blockIdx.x * kBlock + threadIdx.x;
  if (i == 0) *sum = 0;
  __syncthreads();  // the other blocks do not wait
  if (i < n) atomicAdd(sum, x[i]);
}

int total(const int* x, int n) {
  int* sum = nullptr;
  cudaMalloc(&sum, sizeof(int));
  total_kernel<<<blocks_for(n), kBlock>>>(x, n, sum);
  int result = 0;
  cudaMemcpy(&result, sum, sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(sum);
  return result;
}

__global__ void count_kernel(const int* x, int n, int limit, int* count) {
  const int i = blockIdx.x * kBlock + threadIdx.x;
  if (i < n && x[i] > limit) *static_cast<volatile int*>(count) += 1;  // still three steps
}

void count_above(const int* x, int n, int limit, int* count) {
  cudaMemset(count, 0, sizeof(int));
  count_kernel<<<blocks_for(n), kBlock>>>(x, n, limit, count);
}

__global__ void row_sums_kernel(const int* x, int* sums, int columns) {
  __shared__ int sum;
  if (threadIdx.x == 0) sum = 0;
  __syncwarp();  // the other warps do not wait
  const int* row = x + blockIdx.x * columns;
  int part = 0;
  for (int column = threadIdx.x; column < columns; column += kBlock) part += row[column];
  atomicAdd(&sum, part);
  __syncthreads();
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

void row_sums(const int* x, int* sums, int rows, int columns) {
  row_sums_kernel<<<rows, kBlock>>>(x, sums, columns);
}

__global__ void run_sums_kernel(const int* x, int* sums, int n) {
  __shared__ volatile int parts[kBlock];
  const int t = threadIdx.x;
  const int i = blockIdx.x * kBlock + t;
  parts[t] = i < n ? x[i] : 0;
  for (int half = kBlock / 2; half > 0; half /= 2) {
    if (half >= 32) __syncthreads();
    __threadfence_block();  // nobody waits at a fence
    if (t < half) parts[t] = parts[t] + parts[t + half];
  }
  if (t == 0) sums[blockIdx.x] = parts[0];
}

void run_sums(const int* x, int* sums, int n) {
  run_sums_kernel<<<blocks_for(n), kBlock>>>(x, sums, n);
}

__device__ volatile int posted[(1 << 22) / kBlock];
__device__ unsigned tickets = 0;

__global__ void largest_kernel(const int* x, int n, int* result) {
  __shared__ int best;
  __shared__ bool is_last;
  const int t = threadIdx.x;
  const int i = blockIdx.x * kBlock + t;
  if (t == 0) best = INT_MIN;
  __syncthreads();
  if (i < n) atomicMax(&best, x[i]);
  __syncthreads();
  if (t == 0) {
    posted[blockIdx.x] = best;
    __threadfence_block();  // other blocks are out of its reach
    is_last = atomicInc(&tickets, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  for (int block = t; block < gridDim.x; block += kBlock) atomicMax(&best, posted[block]);
  __syncthreads();
  if (t == 0) *result = best;
}

void largest(const int* x, int n, int* result) {
  largest_kernel<<<blocks_for(n), kBlock>>>(x, n, result);
}
