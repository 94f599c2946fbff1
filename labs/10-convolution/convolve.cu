// Lab 10: filters an image, with the weights in constant memory and the pixels in haloed tiles.
#include "convolve.h"
#include "cuda_check.h"

// A block is 32 by BLOCK_Y threads. Each computes ROWS pixels, one below the other. Leave ROWS at 1
// until stage 4. They are macros so that `gpulab tune` can set them.
#ifndef BLOCK_Y
#define BLOCK_Y 8
#endif
#ifndef ROWS
#define ROWS 1
#endif

// The pixels that a block computes.
constexpr int kTileWidth = 32;
constexpr int kTileHeight = BLOCK_Y * ROWS;

// INSERT CODE HERE: Declare the weights: in global memory at first, and constant at stage 2.

__global__ void convolve_kernel(const float* image, float* out, int height, int width) {
  // INSERT CODE HERE: Stage 3. Fill a shared array with the block's tile and its halo.

  // INSERT CODE HERE: Add up this thread's pixel, or at stage 4 its column of ROWS pixels.

  // INSERT CODE HERE: Store what lies inside the image.
}

void convolve(const float* image, const float* filter, float* out, int height, int width) {
  // INSERT CODE HERE: Copy the filter, launch one block for each tile, and check the launch.
}
