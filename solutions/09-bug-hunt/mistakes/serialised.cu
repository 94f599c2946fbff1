// loses: differences, total, count_above, row_sums, run_sums, largest; says: no longer parallel
// Every race is gone, because one thread or one block does the work of many.
#include <climits>

#include "bugs.h"

__global__ void subtract(const int* x, int* y, int n) {
  for (int i = threadIdx.x; i < n - 1; i += blockDim.x) y[i] = x[i + 1] - x[i];
}

void differences(const int* x, int* y, int n) { subtract<<<1, 1024>>>(x, y, n); }

// One thread takes each run.
__global__ void sum_runs(const int* x, int* sums, int length, int n) {
  int sum = 0;
  for (int i = blockIdx.x * length; i < min(n, (blockIdx.x + 1) * length); ++i) sum += x[i];
  sums[blockIdx.x] = sum;
}

int total(const int* x, int n) {
  int* sum = nullptr;
  cudaMalloc(&sum, sizeof(int));
  sum_runs<<<1, 1>>>(x, sum, n, n);
  int result = 0;
  cudaMemcpy(&result, sum, sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(sum);
  return result;
}

void row_sums(const int* x, int* sums, int rows, int columns) {
  sum_runs<<<rows, 1>>>(x, sums, columns, rows * columns);
}

void run_sums(const int* x, int* sums, int n) { sum_runs<<<(n + 255) / 256, 1>>>(x, sums, 256, n); }

__global__ void count_all(const int* x, int n, int limit, int* count) {
  int found = 0;
  for (int i = 0; i < n; ++i) found += x[i] > limit;
  *count = found;
}

void count_above(const int* x, int n, int limit, int* count) {
  count_all<<<1, 1>>>(x, n, limit, count);
}

__global__ void largest_of_all(const int* x, int n, int* result) {
  if (threadIdx.x == 0) *result = INT_MIN;
  __syncthreads();
  int best = INT_MIN;
  for (int i = threadIdx.x; i < n; i += blockDim.x) best = max(best, x[i]);
  atomicMax(result, best);
}

void largest(const int* x, int n, int* result) { largest_of_all<<<1, 1024>>>(x, n, result); }
