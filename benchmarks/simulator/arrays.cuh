// Workloads that sweep arrays and grids.
#pragma once

#include <numeric>

#include "first_course.cuh"

__global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = thread_index();
  if (i < n) y[i] = a * x[i] + y[i];
}

inline Result time_saxpy() {
  constexpr int kLength = 4 * kCount;
  const Mirrored<float> x(kLength);
  Mirrored<float> y(kLength);
  return compare(
      y, each(kLength, [&](int i) { return 3 * x.host[i] + y.host[i]; }),
      [&](float* out) { saxpy<<<kLength / kBlock, kBlock>>>(3, x.device, out, kLength); });
}

__global__ void clamp_in_one_block(const float* in, float* out, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = fminf(in[i], 10);
}

inline Result time_one_block() {
  constexpr int kLength = 2 * kCount;
  const Mirrored<float> in(kLength);
  return compare<float>(
      kLength, each(kLength, [&](int i) { return std::min(in.host[i], 10.0F); }),
      [&](float* out) { clamp_in_one_block<<<1, 1024>>>(in.device, out, kLength); });
}

__global__ void transpose_naively(const float* in, float* out, int n) {
  const int x = blockIdx.x * kTile + threadIdx.x;
  const int y = blockIdx.y * kTile + threadIdx.y;
  if (x < n && y < n) out[x * n + y] = in[y * n + x];
}

__global__ void scatter(const int* values, const int* places, int* out) {
  out[places[thread_index()]] = values[thread_index()];
}

inline Result time_scatter() {
  std::vector<int> order(kCount);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::minstd_rand(random_below(kCount)));
  const Mirrored<int> values(kCount);
  const Mirrored<int> places(kCount, [&](int i) { return order[i]; });
  const auto loop = [&](int* out) {
    for (int i = 0; i < kCount; ++i) out[places.host[i]] = values.host[i];
  };
  return compare<int>(kCount, loop, [&](int* out) {
    scatter<<<kBlocks, kBlock>>>(values.device, places.device, out);
  });
}

inline Result time_jacobi() {
  constexpr int kWidth = 512;
  constexpr int kSweeps = 40;
  Mirrored<float> grid(kWidth * kWidth);
  Mirrored<float> spare(kWidth * kWidth, Unset{});
  const auto loop = [&](float* from) {
    float* to = spare.host.data();
    for (int sweep = 0; sweep < kSweeps; ++sweep, std::swap(from, to)) {
      for (int y = 0; y < kWidth; ++y) {
        for (int x = 0; x < kWidth; ++x)
          to[y * kWidth + x] = mean_of_neighbours(from, x, y, kWidth);
      }
    }
  };
  const auto launch = [&](float* from) {
    float* to = spare.device;
    for (int sweep = 0; sweep < kSweeps; ++sweep, std::swap(from, to)) {
      relax<<<tiles_over(kWidth), dim3(kTile, kTile)>>>(from, to, kWidth);
    }
  };
  return compare(grid, loop, launch, 1e-5);
}

__host__ __device__ inline Pixel edge_at(const Pixel* image, int x, int y, int n) {
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return 0;
  const auto at = [&](int right, int down) -> int { return image[(y + down) * n + x + right]; };
  const int across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
  const int along = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
  return min(255, static_cast<int>(sqrtf(across * across + along * along)));
}

__global__ void sobel(const Pixel* in, Pixel* out, int n) {
  const int x = blockIdx.x * kTile + threadIdx.x;
  const int y = blockIdx.y * kTile + threadIdx.y;
  out[y * n + x] = edge_at(in, x, y, n);
}

// One cell of the table of edit distances between prefixes, which is `n` wide.
__host__ __device__ inline int distance_at(const int* table, const char* a, const char* b, int row,
                                           int column, int n) {
  if (row == 0 || column == 0) return row + column;
  const int* above = table + (row - 1) * n + column;
  return min(min(above[0], above[n - 1]) + 1, above[-1] + (a[row] != b[column]));
}

__global__ void fill_diagonal(int* table, const char* a, const char* b, int diagonal, int n) {
  const int row = max(0, diagonal - n + 1) + thread_index();
  const int column = diagonal - row;
  if (row < n && column >= 0) table[row * n + column] = distance_at(table, a, b, row, column, n);
}

inline Result time_edit_distance() {
  constexpr int kLength = 2000;
  const Mirrored<char> a(kLength, 4);
  const Mirrored<char> b(kLength, 4);
  const auto loop = [&](int* table) {
    for (int row = 0; row < kLength; ++row) {
      for (int column = 0; column < kLength; ++column) {
        table[row * kLength + column] =
            distance_at(table, a.host.data(), b.host.data(), row, column, kLength);
      }
    }
  };
  return compare<int>(kLength * kLength, loop, [&](int* table) {
    for (int diagonal = 0; diagonal < 2 * kLength - 1; ++diagonal) {
      const int cells = kLength - std::abs(diagonal - kLength + 1);
      fill_diagonal<<<(cells + kBlock - 1) / kBlock, kBlock>>>(table, a.device, b.device, diagonal,
                                                               kLength);
    }
  });
}
