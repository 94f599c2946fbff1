// The block is sized to what it loads, so the threads over the halo compute nothing. Each thread
// has a patch of 4 x 2 pixels, and the compiler finds the reads that they share.
#include "convolve.h"

constexpr int kPatchHeight = 4;
constexpr int kPatchWidth = 2;
constexpr int kIn = 64;
constexpr int kOutHeight = (kIn - 2 * kRadius) / kPatchHeight * kPatchHeight;
constexpr int kOutWidth = kIn - 2 * kRadius;

__constant__ float mask[kSide * kSide];

__global__ void patches(const float* image, float* out, int height, int width) {
  __shared__ float tile[kIn][kIn];
  const int ty = threadIdx.y * kPatchHeight;
  const int tx = threadIdx.x * kPatchWidth;
  const int y = blockIdx.y * kOutHeight + ty;
  const int x = blockIdx.x * kOutWidth + tx;
  for (int a = 0; a < kPatchHeight; ++a) {
    for (int b = 0; b < kPatchWidth; ++b) {
      const int row = y + a - kRadius, column = x + b - kRadius;
      const bool is_inside = row >= 0 && row < height && column >= 0 && column < width;
      tile[ty + a][tx + b] = is_inside ? image[row * width + column] : 0;
    }
  }
  __syncthreads();
  if (ty >= kOutHeight || tx >= kOutWidth) return;

  float sums[kPatchHeight][kPatchWidth] = {};
#pragma unroll
  for (int k = 0; k < kSide * kSide; ++k) {
    for (int a = 0; a < kPatchHeight; ++a) {
      for (int b = 0; b < kPatchWidth; ++b) {
        sums[a][b] += mask[k] * tile[ty + a + k / kSide][tx + b + k % kSide];
      }
    }
  }
  for (int a = 0; a < kPatchHeight; ++a) {
    for (int b = 0; b < kPatchWidth; ++b) {
      if (y + a < height && x + b < width) out[(y + a) * width + x + b] = sums[a][b];
    }
  }
}

void convolve(const float* image, const float* filter, float* out, int height, int width) {
  cudaMemcpyToSymbol(mask, filter, sizeof mask);
  const dim3 grid((width + kOutWidth - 1) / kOutWidth, (height + kOutHeight - 1) / kOutHeight);
  patches<<<grid, dim3(kIn / kPatchWidth, kIn / kPatchHeight)>>>(image, out, height, width);
}
