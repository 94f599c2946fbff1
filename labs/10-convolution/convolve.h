#pragma once

constexpr int kRadius = 3;
constexpr int kSide = 2 * kRadius + 1;  // the filter is kSide x kSide

// Sets each pixel of `out` to a weighted sum of the pixels around the same place in `image`:
//
//   out[y][x] = the sum of filter[i][j] * image[y + i - kRadius][x + j - kRadius]
//
// over i and j from 0 to kSide - 1, added in any order. Pixels outside the image count as 0.
// All three are stored row by row. `height` and `width` are from 1 to 8192, and need not be
// multiples of anything. The tests' images have at most 2^24 pixels.
//
// `filter` points to HOST memory, and may hold other weights at each call. `image` and `out` come
// from cudaMalloc, and `out` starts out unset. The GPU may still be working when this returns.
void convolve(const float* image, const float* filter, float* out, int height, int width);
