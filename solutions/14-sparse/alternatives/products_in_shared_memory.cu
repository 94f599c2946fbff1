// A block streams a tile of products into shared memory. Each thread then adds up a short run of
// them in order, and sends a sum whenever a row ends.
#include "spmv.h"

constexpr int kThreads = 128;
constexpr int kRun = 15;  // odd, so that the threads' runs start in different banks
constexpr int kTile = kThreads * kRun;

// The first row that ends after `entry`.
__device__ int row_of(const int* row_starts, int height, int entry) {
  int row = 0;
  for (int step = 1 << (31 - __clz(height)); step > 0; step /= 2) {
    if (row + step < height && row_starts[row + step] <= entry) row += step;
  }
  return row;
}

__global__ void stream(const int* row_starts, const int* columns, const float* values,
                       const float* x, float* y, int height, int entries) {
  __shared__ float products[kTile];
  const int base = blockIdx.x * kTile;
  const int count = min(kTile, entries - base);
  for (int i = threadIdx.x; i < count; i += kThreads) {
    products[i] = values[base + i] * x[columns[base + i]];
  }
  __syncthreads();

  int i = threadIdx.x * kRun;
  const int end = min(i + kRun, count);
  if (i >= end) return;
  for (int row = row_of(row_starts, height, base + i); i < end; ++row) {
    const int row_end = min(row_starts[row + 1] - base, end);
    if (row_end == i) continue;
    float sum = 0;
    for (; i < row_end; ++i) sum += products[i];
    atomicAdd(&y[row], sum);
  }
}

void spmv(const int* row_starts, const int* columns, const float* values, const float* x, float* y,
          int height, int width, int entries) {
  cudaMemset(y, 0, height * sizeof(float));
  stream<<<entries / kTile + 1, kThreads>>>(row_starts, columns, values, x, y, height, entries);
}
