// No shared memory: a thread walks down a strip of the image, with its 7 x 7 window in registers,
// and loads one new row at each step. The filter is a parameter.
#include <cstring>

#include "convolve.h"

constexpr int kThreads = 128;
constexpr int kSteps = 16;

struct Filter {
  float weights[kSide][kSide];
};

__global__ void slide(const float* image, Filter filter, float* out, int height, int width) {
  const int x = blockIdx.x * kThreads + threadIdx.x;
  const int top = blockIdx.y * kSteps;
  if (x >= width) return;
  float window[kSide][kSide];  // a ring of rows
#pragma unroll
  for (int step = 0; step < kSteps + kSide - 1; ++step) {
    const int row = top + step - kRadius;
    for (int j = 0; j < kSide; ++j) {
      const int column = x + j - kRadius;
      const bool is_inside = row >= 0 && row < height && column >= 0 && column < width;
      window[step % kSide][j] = is_inside ? image[row * width + column] : 0;
    }
    if (step < kSide - 1) continue;
    float sum = 0;
    for (int i = 0; i < kSide; ++i) {
      for (int j = 0; j < kSide; ++j)
        sum += filter.weights[i][j] * window[(step + 1 + i) % kSide][j];
    }
    if (row - kRadius < height) out[(row - kRadius) * width + x] = sum;
  }
}

void convolve(const float* image, const float* weights, float* out, int height, int width) {
  Filter filter;
  std::memcpy(&filter, weights, sizeof filter);
  const dim3 grid((width + kThreads - 1) / kThreads, (height + kSteps - 1) / kSteps);
  slide<<<grid, kThreads>>>(image, filter, out, height, width);
}
