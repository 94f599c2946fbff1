// Wherever threads meet, they meet in an atomic on a word that an earlier launch has set.
#include <climits>

#include "bugs.h"

constexpr int kBlock = 256;

int blocks_for(int n) { return (n + kBlock - 1) / kBlock; }

__device__ int element() { return blockIdx.x * kBlock + threadIdx.x; }

__global__ void fill(int* values, int n, int value) {
  if (element() < n) values[element()] = value;
}

__global__ void subtract(const int* x, int* y, int n) {
  const int next = x[min(element() + 1, n - 1)];
  if (element() < n - 1) y[element()] = next - x[element()];
}

void differences(const int* x, int* y, int n) { subtract<<<blocks_for(n), kBlock>>>(x, y, n); }

__global__ void add_to_runs(const int* x, int* sums, int length, int n) {
  if (element() < n) atomicAdd(&sums[element() / length], x[element()]);
}

void sum_runs(const int* x, int* sums, int length, int n) {
  const int runs = (n + length - 1) / length;
  fill<<<blocks_for(runs), kBlock>>>(sums, runs, 0);
  add_to_runs<<<blocks_for(n), kBlock>>>(x, sums, length, n);
}

int total(const int* x, int n) {
  int* sum = nullptr;
  cudaMalloc(&sum, sizeof(int));
  sum_runs(x, sum, n, n);
  int result = 0;
  cudaMemcpy(&result, sum, sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(sum);
  return result;
}

void row_sums(const int* x, int* sums, int rows, int columns) {
  sum_runs(x, sums, columns, rows * columns);
}

void run_sums(const int* x, int* sums, int n) { sum_runs(x, sums, 256, n); }

__global__ void count_each(const int* x, int n, int limit, int* count) {
  if (element() < n) atomicAdd(count, x[element()] > limit ? 1 : 0);
}

void count_above(const int* x, int n, int limit, int* count) {
  fill<<<1, 1>>>(count, 1, 0);
  count_each<<<blocks_for(n), kBlock>>>(x, n, limit, count);
}

__global__ void raise_to_each(const int* x, int n, int* result) {
  if (element() < n) atomicMax(result, x[element()]);
}

void largest(const int* x, int n, int* result) {
  fill<<<1, 1>>>(result, 1, INT_MIN);
  raise_to_each<<<blocks_for(n), kBlock>>>(x, n, result);
}
