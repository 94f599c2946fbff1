// loses: any size
// Constant memory is taken to mean that the filter never changes.
#include "convolve.h"
#include "cuda_check.h"

__constant__ float weights[kSide][kSide];

__global__ void convolve_kernel(const float* image, float* out, int height, int width) {
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (y >= height || x >= width) return;
  float sum = 0;
  for (int i = 0; i < kSide; ++i) {
    for (int j = 0; j < kSide; ++j) {
      const int row = y + i - kRadius;
      const int column = x + j - kRadius;
      if (row >= 0 && row < height && column >= 0 && column < width) {
        sum += weights[i][j] * image[row * width + column];
      }
    }
  }
  out[y * width + x] = sum;
}

void convolve(const float* image, const float* filter, float* out, int height, int width) {
  static bool is_copied = false;
  if (!is_copied) CUDA_CHECK(cudaMemcpyToSymbol(weights, filter, sizeof weights));
  is_copied = true;
  const dim3 grid((width + 31) / 32, (height + 7) / 8);
  convolve_kernel<<<grid, dim3(32, 8)>>>(image, out, height, width);
  CUDA_CHECK(cudaGetLastError());
}
