// Lab 10 at the speed of a copy. It adds three things to the reference: a thread computes a patch
// that is four pixels wide, so that every access moves 16 bytes; the tile goes to shared memory
// without passing through registers; and the filter is a parameter, which saves a copy.
#include <cuda_pipeline.h>

#include <algorithm>

#include "convolve.h"
#include "cuda_check.h"

namespace {

constexpr int kQuad = 4;  // floats in 16 bytes
static_assert(kRadius <= kQuad);

// Parameters lie in constant memory too.
struct Filter {
  float weights[kSide * kSide];
};

// A block's warps lie one below the other, and each computes kRows rows of 32 quads.
template <int warps, int rows>
struct Shape {
  static constexpr int kThreads = 32 * warps;
  static constexpr int kRows = rows;
  static constexpr int kWidth = 32 * kQuad;
  static constexpr int kHeight = warps * rows;
  // The halo is a whole quad wide on each side, so that the tile's quads are the image's.
  static constexpr int kTileWidth = kWidth + 2 * kQuad;
  static constexpr int kTileHeight = kHeight + 2 * kRadius;
  using Tile = float[kTileHeight][kTileWidth];
};

// Fills the tile from image[top][left] on, kPiece floats at a time. kPiece divides `width` and
// `left`, so a piece lies wholly inside the image or wholly outside.
template <typename S, int kPiece>
__device__ void load_tile(typename S::Tile& tile, const float* image, int top, int left, int height,
                          int width) {
  constexpr int kPiecesInRow = S::kTileWidth / kPiece;
  for (unsigned i = threadIdx.x; i < S::kTileHeight * kPiecesInRow; i += S::kThreads) {
    const int row = i / kPiecesInRow;
    const int column = i % kPiecesInRow * kPiece;
    const int y = top + row;
    const int x = left + column;
    if (y >= 0 && y < height && x >= 0 && x < width) {
      __pipeline_memcpy_async(&tile[row][column], &image[y * width + x], kPiece * sizeof(float));
    } else {
      for (int j = 0; j < kPiece; ++j) tile[row][column + j] = 0;
    }
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

// Reads each row of the tile under the thread's patch once, and adds it to every sum that it
// belongs to. Unrolled, the tests on `i` vanish and all the arrays are registers.
template <typename S>
__device__ void sum_patch(const typename S::Tile& tile, const Filter& filter, int top, int left,
                          float (&sums)[S::kRows][kQuad]) {
#pragma unroll
  for (int row = 0; row < S::kRows + 2 * kRadius; ++row) {
    const auto* quads = reinterpret_cast<const float4*>(&tile[top + row][left]);
    const float4 a = quads[0], b = quads[1], c = quads[2];
    const float pixels[] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y, c.z, c.w};
#pragma unroll
    for (int y = 0; y < S::kRows; ++y) {
      const int i = row - y;
      if (i < 0 || i >= kSide) continue;
#pragma unroll
      for (int j = 0; j < kSide; ++j) {
#pragma unroll
        for (int x = 0; x < kQuad; ++x) {
          sums[y][x] += filter.weights[i * kSide + j] * pixels[kQuad - kRadius + x + j];
        }
      }
    }
  }
}

template <typename S, int kPiece>
__global__ void __launch_bounds__(S::kThreads)
    convolve_kernel(const float* image, const Filter filter, float* out, int height, int width) {
  __shared__ __align__(16) typename S::Tile tile;
  const int top = blockIdx.y * S::kHeight;
  const int left = blockIdx.x * S::kWidth;
  load_tile<S, kPiece>(tile, image, top - kRadius, left - kQuad, height, width);
  __syncthreads();  // A patch needs pixels that other threads loaded.

  const int patch_top = threadIdx.x / 32 * S::kRows;
  const int patch_left = threadIdx.x % 32 * kQuad;
  const int x = left + patch_left;
  if (x >= width || top + patch_top >= height) return;
  float sums[S::kRows][kQuad] = {};
  sum_patch<S>(tile, filter, patch_top, patch_left, sums);

#pragma unroll
  for (int row = 0; row < S::kRows; ++row) {
    const int y = top + patch_top + row;
    if (y >= height) break;
    const float* sum = sums[row];
    if constexpr (kPiece == kQuad) {
      *reinterpret_cast<float4*>(&out[y * width + x]) = {sum[0], sum[1], sum[2], sum[3]};
    } else {
#pragma unroll
      for (int j = 0; j < kQuad; ++j) {
        if (x + j < width) out[y * width + x + j] = sum[j];
      }
    }
  }
}

template <typename S>
void launch(const float* image, const float* weights, float* out, int height, int width) {
  Filter filter;
  std::copy_n(weights, kSide * kSide, filter.weights);
  const dim3 grid((width + S::kWidth - 1) / S::kWidth, (height + S::kHeight - 1) / S::kHeight);
  // Only if the width is a multiple of 4 does every row start at a multiple of 16 bytes.
  const auto kernel = width % kQuad == 0 ? convolve_kernel<S, kQuad> : convolve_kernel<S, 1>;
  kernel<<<grid, S::kThreads>>>(image, filter, out, height, width);
  CUDA_CHECK(cudaGetLastError());
}

}  // namespace

void convolve(const float* image, const float* filter, float* out, int height, int width) {
  launch<Shape<4, 8>>(image, filter, out, height, width);
}
