// loses: whole tiles; says: next row
// The guard tests the index into the array, so the left and right halos come from other rows.
#include "convolve.h"
#include "cuda_check.h"

constexpr int kTileWidth = 32;
constexpr int kTileHeight = 8;

__constant__ float weights[kSide][kSide];

__global__ void convolve_kernel(const float* image, float* out, int height, int width) {
  __shared__ float tile[kTileHeight + 2 * kRadius][kTileWidth + 2 * kRadius];
  const int top = blockIdx.y * kTileHeight;
  const int left = blockIdx.x * kTileWidth;
  for (int i = threadIdx.y; i < kTileHeight + 2 * kRadius; i += kTileHeight) {
    for (int j = threadIdx.x; j < kTileWidth + 2 * kRadius; j += kTileWidth) {
      const int index = (top + i - kRadius) * width + left + j - kRadius;
      tile[i][j] = index >= 0 && index < height * width ? image[index] : 0;
    }
  }
  __syncthreads();  // A thread's sum needs pixels that others loaded.

  float sum = 0;
  for (int i = 0; i < kSide; ++i) {
    for (int j = 0; j < kSide; ++j) sum += weights[i][j] * tile[threadIdx.y + i][threadIdx.x + j];
  }
  const int y = top + threadIdx.y;
  const int x = left + threadIdx.x;
  if (y < height && x < width) out[y * width + x] = sum;
}

void convolve(const float* image, const float* filter, float* out, int height, int width) {
  CUDA_CHECK(cudaMemcpyToSymbol(weights, filter, sizeof weights));
  const dim3 grid((width + kTileWidth - 1) / kTileWidth, (height + kTileHeight - 1) / kTileHeight);
  convolve_kernel<<<grid, dim3(kTileWidth, kTileHeight)>>>(image, out, height, width);
  CUDA_CHECK(cudaGetLastError());
}
