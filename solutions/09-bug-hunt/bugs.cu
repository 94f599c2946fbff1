// Six programs of the kind that pass a test on a GPU. Each has one bug.
#include <climits>

#include "bugs.h"
#include "cuda_check.h"

constexpr int kBlock = 256;

int blocks_for(int n) { return (n + kBlock - 1) / kBlock; }

// 1. Each block keeps its elements, and the one after them, in shared memory.

__global__ void differences_kernel(const int* x, int* y, int n) {
  __shared__ int tile[kBlock + 1];
  const int t = threadIdx.x;
  const int i = blockIdx.x * kBlock + t;
  if (i < n) tile[t] = x[i];
  // BEGIN SOLUTION
  if (t == 0 && i + kBlock < n) tile[kBlock] = x[i + kBlock];
  // STUDENTS GET
  // if (t == 0) tile[kBlock] = x[i + kBlock];
  // END SOLUTION
  __syncthreads();
  if (i < n - 1) y[i] = tile[t + 1] - tile[t];
}

void differences(const int* x, int* y, int n) {
  differences_kernel<<<blocks_for(n), kBlock>>>(x, y, n);
  CUDA_CHECK(cudaGetLastError());
}

// 2. Each thread adds its element to one sum, which the host then fetches.

__global__ void total_kernel(const int* x, int n, int* sum) {
  const int i = blockIdx.x * kBlock + threadIdx.x;
  if (i < n) atomicAdd(sum, x[i]);
}

int total(const int* x, int n) {
  int* sum = nullptr;
  CUDA_CHECK(cudaMalloc(&sum, sizeof(int)));
  // BEGIN SOLUTION
  CUDA_CHECK(cudaMemset(sum, 0, sizeof(int)));
  // STUDENTS GET
  // END SOLUTION
  total_kernel<<<blocks_for(n), kBlock>>>(x, n, sum);
  CUDA_CHECK(cudaGetLastError());
  int result = 0;
  CUDA_CHECK(cudaMemcpy(&result, sum, sizeof(int), cudaMemcpyDeviceToHost));
  CUDA_CHECK(cudaFree(sum));
  return result;
}

// 3. Counts a sensor's faulty readings, of which there are one or two in millions.

__global__ void count_kernel(const int* x, int n, int limit, int* count) {
  const int i = blockIdx.x * kBlock + threadIdx.x;
  // BEGIN SOLUTION
  if (i < n && x[i] > limit) atomicAdd(count, 1);
  // STUDENTS GET
  // if (i < n && x[i] > limit) *count += 1;
  // END SOLUTION
}

void count_above(const int* x, int n, int limit, int* count) {
  CUDA_CHECK(cudaMemset(count, 0, sizeof(int)));
  count_kernel<<<blocks_for(n), kBlock>>>(x, n, limit, count);
  CUDA_CHECK(cudaGetLastError());
}

// 4. One block takes each row. Its threads add up parts of the row, and then join the parts.

__global__ void row_sums_kernel(const int* x, int* sums, int columns) {
  __shared__ int sum;
  if (threadIdx.x == 0) sum = 0;
  // BEGIN SOLUTION
  __syncthreads();  // No thread may add to the sum before it is cleared.
  // STUDENTS GET
  // END SOLUTION
  const int* row = x + blockIdx.x * columns;
  int part = 0;
  for (int column = threadIdx.x; column < columns; column += kBlock) part += row[column];
  atomicAdd(&sum, part);
  __syncthreads();
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

void row_sums(const int* x, int* sums, int rows, int columns) {
  row_sums_kernel<<<rows, kBlock>>>(x, sums, columns);
  CUDA_CHECK(cudaGetLastError());
}

// 5. One block takes each run. At every step, the upper half is added to the lower.

__global__ void run_sums_kernel(const int* x, int* sums, int n) {
  __shared__ volatile int parts[kBlock];
  const int t = threadIdx.x;
  const int i = blockIdx.x * kBlock + t;
  parts[t] = i < n ? x[i] : 0;
  for (int half = kBlock / 2; half > 0; half /= 2) {
    // The last steps are all within one warp, and can do without the block's barrier.
    if (half >= 32) __syncthreads();
    // BEGIN SOLUTION
    __syncwarp();  // But a warp's threads need not run in step.
    // STUDENTS GET
    // END SOLUTION
    if (t < half) parts[t] = parts[t] + parts[t + half];
  }
  if (t == 0) sums[blockIdx.x] = parts[0];
}

void run_sums(const int* x, int* sums, int n) {
  run_sums_kernel<<<blocks_for(n), kBlock>>>(x, sums, n);
  CUDA_CHECK(cudaGetLastError());
}

// 6. Each block posts its own largest value and draws a ticket. The block that draws the last
// ticket knows that all the others have posted, and finds the largest of their values.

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
    // BEGIN SOLUTION
    __threadfence();  // Whoever sees this block's ticket must see its value.
    // STUDENTS GET
    // END SOLUTION
    // After the last ticket, the count starts again from 0.
    is_last = atomicInc(&tickets, gridDim.x - 1) == gridDim.x - 1;
    // BEGIN SOLUTION
    __threadfence();  // Nor may the values be read before the ticket is.
    // STUDENTS GET
    // END SOLUTION
  }
  __syncthreads();
  if (!is_last) return;
  for (int block = t; block < gridDim.x; block += kBlock) atomicMax(&best, posted[block]);
  __syncthreads();
  if (t == 0) *result = best;
}

void largest(const int* x, int n, int* result) {
  largest_kernel<<<blocks_for(n), kBlock>>>(x, n, result);
  CUDA_CHECK(cudaGetLastError());
}
