// Lab 10: filters an image, with the weights in constant memory and the pixels in haloed tiles.
#include "convolve.h"
#include "cuda_check.h"

// A block is 32 by BLOCK_Y threads. Each computes ROWS pixels, one below the other. Leave ROWS at 1
// until stage 4. They are macros so that `gpulab tune` can set them.
#ifndef BLOCK_Y
#define BLOCK_Y 8
#endif
#ifndef ROWS
// BEGIN SOLUTION
#define ROWS 8
// STUDENTS GET
// #define ROWS 1
// END SOLUTION
#endif

// The pixels that a block computes.
constexpr int kTileWidth = 32;
constexpr int kTileHeight = BLOCK_Y * ROWS;

// BEGIN SOLUTION: Declare the weights: in global memory at first, and constant at stage 2.
__constant__ float weights[kSide][kSide];
// END SOLUTION

__global__ void convolve_kernel(const float* image, float* out, int height, int width) {
  // BEGIN SOLUTION: Stage 3. Fill a shared array with the block's tile and its halo.
  __shared__ float tile[kTileHeight + 2 * kRadius][kTileWidth + 2 * kRadius];
  const int top = blockIdx.y * kTileHeight;
  const int left = blockIdx.x * kTileWidth;
  for (int i = threadIdx.y; i < kTileHeight + 2 * kRadius; i += BLOCK_Y) {
    for (int j = threadIdx.x; j < kTileWidth + 2 * kRadius; j += kTileWidth) {
      const int y = top + i - kRadius;
      const int x = left + j - kRadius;
      tile[i][j] = y >= 0 && y < height && x >= 0 && x < width ? image[y * width + x] : 0;
    }
  }
  __syncthreads();  // A thread's sums need pixels that others loaded.
  // END SOLUTION

  // BEGIN SOLUTION: Add up this thread's pixel, or at stage 4 its column of ROWS pixels.
  const int first_row = threadIdx.y * ROWS;
  float sums[ROWS] = {};
#pragma unroll
  for (int j = 0; j < kSide; ++j) {
    // Neighbouring sums need nearly the same pixels, so each is read once, into a register.
    float column[ROWS + 2 * kRadius];
#pragma unroll
    for (int i = 0; i < ROWS + 2 * kRadius; ++i) column[i] = tile[first_row + i][threadIdx.x + j];
#pragma unroll
    for (int row = 0; row < ROWS; ++row) {
#pragma unroll
      for (int i = 0; i < kSide; ++i) sums[row] += weights[i][j] * column[row + i];
    }
  }
  // END SOLUTION

  // BEGIN SOLUTION: Store what lies inside the image.
  const int x = left + threadIdx.x;
#pragma unroll
  for (int row = 0; row < ROWS; ++row) {
    const int y = top + first_row + row;
    if (y < height && x < width) out[y * width + x] = sums[row];
  }
  // END SOLUTION
}

void convolve(const float* image, const float* filter, float* out, int height, int width) {
  // BEGIN SOLUTION: Copy the filter, launch one block for each tile, and check the launch.
  CUDA_CHECK(cudaMemcpyToSymbol(weights, filter, sizeof weights));
  const dim3 grid((width + kTileWidth - 1) / kTileWidth, (height + kTileHeight - 1) / kTileHeight);
  convolve_kernel<<<grid, dim3(kTileWidth, BLOCK_Y)>>>(image, out, height, width);
  CUDA_CHECK(cudaGetLastError());
  // END SOLUTION
}
