// Kernels of the kinds that a first course writes, for timing the simulator.
#pragma once

#include "timing.cuh"

constexpr int kBins = 256;

__global__ void add(const float* a, const float* b, float* c, int n) {
  const int i = thread_index();
  if (i < n) c[i] = a[i] + b[i];
}

__global__ void multiply_naively(const float* a, const float* b, float* c, int n) {
  const int row = blockIdx.y * kTile + threadIdx.y;
  const int column = blockIdx.x * kTile + threadIdx.x;
  if (row >= n || column >= n) return;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void multiply_in_tiles(const float* a, const float* b, float* c, int n) {
  __shared__ float a_tile[kTile][kTile];
  __shared__ float b_tile[kTile][kTile];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.y * kTile + y;
  const int column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int first = 0; first < n; first += kTile) {
    a_tile[y][x] = row < n && first + x < n ? a[row * n + first + x] : 0;
    b_tile[y][x] = column < n && first + y < n ? b[(first + y) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}

__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[kTile][kTile + 1];
  const int left = blockIdx.x * kTile;
  const int top = blockIdx.y * kTile;
  tile[threadIdx.y][threadIdx.x] = in[(top + threadIdx.y) * n + left + threadIdx.x];
  __syncthreads();
  out[(left + threadIdx.y) * n + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__global__ void sum_by_tree(const int* values, int* total, int n) {
  __shared__ int sums[kBlock];
  const int t = threadIdx.x;
  sums[t] = thread_index() < n ? values[thread_index()] : 0;
  for (int half = kBlock / 2; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) sums[t] += sums[t + half];
  }
  if (t == 0) atomicAdd(total, sums[0]);
}

__global__ void sum_by_shuffles(const int* values, int* total, int n) {
  int sum = thread_index() < n ? values[thread_index()] : 0;
  for (int half = 16; half > 0; half /= 2) sum += __shfl_down_sync(0xffffffff, sum, half);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void sum_by_strides(const int* values, int* total, int n) {
  int sum = 0;
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) sum += values[i];
  atomicAdd(total, sum);
}

// Each block scans its own stretch.
__global__ void scan(const int* values, int* sums) {
  __shared__ int partial[kBlock];
  const int t = threadIdx.x;
  partial[t] = values[thread_index()];
  for (int back = 1; back < kBlock; back *= 2) {
    __syncthreads();
    const int earlier = t >= back ? partial[t - back] : 0;
    __syncthreads();
    partial[t] += earlier;
  }
  sums[thread_index()] = partial[t];
}

__device__ int tickets;

// Every thread fences and draws a ticket, which is the most work for the race check.
__global__ void sum_with_fences(const int* values, int* total, int n) {
  if (thread_index() >= n) return;
  atomicAdd(total, values[thread_index()]);
  __threadfence();
  if (atomicAdd(&tickets, 1) == n - 1) tickets = 0;
}

__global__ void count_in_global(const unsigned char* bytes, int* counts, int n) {
  const int i = thread_index();
  if (i < n) atomicAdd(&counts[bytes[i]], 1);
}

__global__ void count_in_shared(const unsigned char* bytes, int* counts, int n) {
  __shared__ int own[kBins];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&own[bytes[i]], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

__host__ __device__ float mean_of_neighbours(const float* grid, int x, int y, int n) {
  const int i = y * n + x;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return grid[i];
  return 0.25F * (grid[i - 1] + grid[i + 1] + grid[i - n] + grid[i + n]);
}

__global__ void relax(const float* in, float* out, int n) {
  const int x = blockIdx.x * kTile + threadIdx.x;
  const int y = blockIdx.y * kTile + threadIdx.y;
  out[y * n + x] = mean_of_neighbours(in, x, y, n);
}

__host__ __device__ unsigned char mean_of_square(const unsigned char* image, int x, int y, int n) {
  int sum = 0;
  int count = 0;
  for (int row = y - 2; row <= y + 2; ++row) {
    for (int column = x - 2; column <= x + 2; ++column) {
      if (row < 0 || row >= n || column < 0 || column >= n) continue;
      sum += image[row * n + column];
      ++count;
    }
  }
  return sum / count;
}

__global__ void blur(const unsigned char* in, unsigned char* out, int n) {
  const int x = blockIdx.x * kTile + threadIdx.x;
  const int y = blockIdx.y * kTile + threadIdx.y;
  out[y * n + x] = mean_of_square(in, x, y, n);
}

// The window is indexed by a variable, so it lives in local memory.
__host__ __device__ int median_at(const int* values, int i, int n) {
  constexpr int kWindow = 9;
  int window[kWindow];
  for (int count = 0; count < kWindow; ++count) {
    const int value = values[(i + count) % n];
    int place = count;
    for (; place > 0 && window[place - 1] > value; --place) window[place] = window[place - 1];
    window[place] = value;
  }
  return window[kWindow / 2];
}

__global__ void take_medians(const int* values, int* medians, int n) {
  medians[thread_index()] = median_at(values, thread_index(), n);
}

__global__ void look_up(const float* table, const int* keys, float* found) {
  found[thread_index()] = table[keys[thread_index()]];
}
