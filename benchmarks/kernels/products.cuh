// Products of square matrices on the ordinary pipes, in many shapes and layouts.
#pragma once

#include "cases.cuh"

enum class Walk { rows, columns, b_transposed, sum_in_memory };

template <class T, Walk How>
__global__ void direct(const T* a, const T* b, T* c, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const int row = How == Walk::columns ? x : y, col = How == Walk::columns ? y : x;
  if (row >= n || col >= n) return;
  T sum = 0;
  T& total = How == Walk::sum_in_memory ? c[row * n + col] : sum;
  for (int i = 0; i < n; ++i) {
    total += a[row * n + i] * b[How == Walk::b_transposed ? col * n + i : i * n + col];
  }
  c[row * n + col] = total;
}

__global__ void flat_loop(const float* a, const float* b, float* c, int n) {
  for (int cell = blockIdx.x * blockDim.x + threadIdx.x; cell < n * n;
       cell += gridDim.x * blockDim.x) {
    float sum = 0;
    for (int i = 0; i < n; ++i) sum += a[cell / n * n + i] * b[i * n + cell % n];
    c[cell] = sum;
  }
}

// Each thread makes Cells neighbouring outputs of a column, straight from global memory.
template <int Cells>
__global__ void coarse(const float* __restrict__ a, const float* __restrict__ b, float* c, int n) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = (blockIdx.y * blockDim.y + threadIdx.y) * Cells;
  float sums[Cells] = {};
  for (int i = 0; i < n; ++i) {
    for (int r = 0; r < Cells; ++r) sums[r] += a[(row + r) * n + i] * b[i * n + col];
  }
  for (int r = 0; r < Cells; ++r) c[(row + r) * n + col] = sums[r];
}

template <class T, int Side, int Padding>
__global__ void square_tiles(const T* a, const T* b, T* c, int n) {
  __shared__ T left[Side][Side + Padding], right[Side][Side + Padding];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * Side + y, col = blockIdx.x * Side + x;
  T sum = 0;
  for (int first = 0; first < n; first += Side) {
    left[y][x] = row < n && first + x < n ? a[row * n + first + x] : 0;
    right[y][x] = first + y < n && col < n ? b[(first + y) * n + col] : 0;
    __syncthreads();
    for (int i = 0; i < Side; ++i) sum += left[y][i] * right[i][x];
    __syncthreads();
  }
  if (row < n && col < n) c[row * n + col] = sum;
}

// The tile's side is known only at run time, so ptxas cannot merge the loads.
__global__ void dynamic_tiles(const float* a, const float* b, float* c, int n) {
  extern __shared__ float tiles[];
  const int side = blockDim.x, x = threadIdx.x, y = threadIdx.y;
  float* right = tiles + side * side;
  const int row = blockIdx.y * side + y, col = blockIdx.x * side + x;
  float sum = 0;
  for (int first = 0; first < n; first += side) {
    tiles[y * side + x] = a[row * n + first + x];
    right[y * side + x] = b[(first + y) * n + col];
    __syncthreads();
    for (int i = 0; i < side; ++i) sum += tiles[y * side + i] * right[i * side + x];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

enum class Layout { adjacent, interleaved, a_transposed };

// A block makes Rows x Cols outputs and a thread R x C of them.
template <class T, int Rows, int Cols, int Depth, int R, int C, Layout How>
__global__ void blocked(const T* a, const T* b, T* c, int n) {
  constexpr int kAcross = Cols / C, kThreads = kAcross * Rows / R;
  constexpr bool kFlip = How == Layout::a_transposed;
  __shared__ T left[kFlip ? Depth : Rows][kFlip ? Rows + 4 : Depth], right[Depth][Cols];
  const int x = threadIdx.x % kAcross, y = threadIdx.x / kAcross;
  const auto row_of = [=](int r) {
    return How == Layout::interleaved ? y + r * (Rows / R) : y * R + r;
  };
  const auto col_of = [=](int q) {
    return How == Layout::interleaved ? x + q * kAcross : x * C + q;
  };
  const auto left_at = [&](int row, int i) -> T& { return kFlip ? left[i][row] : left[row][i]; };
  a += blockIdx.y * Rows * n;
  b += blockIdx.x * Cols;
  T sums[R][C] = {};
  for (int first = 0; first < n; first += Depth) {
    for (int part = 0; part < Rows * Depth / kThreads; ++part) {
      const unsigned at = part * kThreads + threadIdx.x;
      left_at(at / Depth, at % Depth) = a[at / Depth * n + first + at % Depth];
    }
    for (int part = 0; part < Depth * Cols / kThreads; ++part) {
      const unsigned at = part * kThreads + threadIdx.x;
      right[at / Cols][at % Cols] = b[(first + at / Cols) * n + at % Cols];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < Depth; ++i) {
      for (int r = 0; r < R; ++r) {
        for (int q = 0; q < C; ++q) sums[r][q] += left_at(row_of(r), i) * right[i][col_of(q)];
      }
    }
    __syncthreads();
  }
  c += blockIdx.y * Rows * n + blockIdx.x * Cols;
  for (int r = 0; r < R; ++r) {
    for (int q = 0; q < C; ++q) c[row_of(r) * n + col_of(q)] = sums[r][q];
  }
}

// 64 x 64 outputs a block, with 16-byte loads that are fetched one step ahead.
__global__ void prefetching(const float* a, const float* b, float* c, int n) {
  __shared__ float4 left[2][64][4], right[2][16][16];
  const int t = threadIdx.x, x = t % 16, y = t / 16;
  const auto* from_a = reinterpret_cast<const float4*>(a + (blockIdx.y * 64 + t / 4) * n) + t % 4;
  const auto* from_b = reinterpret_cast<const float4*>(b + y * n + blockIdx.x * 64) + x;
  float4 next_a = *from_a, next_b = *from_b, sums[4] = {};
  for (int step = 0; step < n / 16; ++step) {
    left[step % 2][t / 4][t % 4] = next_a;
    right[step % 2][y][x] = next_b;
    __syncthreads();
    if (step + 1 < n / 16) {
      next_a = from_a[(step + 1) * 4];
      next_b = from_b[(step + 1) * 4 * n];
    }
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const float4 v = right[step % 2][i][x];
      for (int r = 0; r < 4; ++r) {
        const float u = (&left[step % 2][y * 4 + r][i / 4].x)[i % 4];
        sums[r] = {sums[r].x + u * v.x, sums[r].y + u * v.y, sums[r].z + u * v.z,
                   sums[r].w + u * v.w};
      }
    }
  }
  for (int r = 0; r < 4; ++r) {
    reinterpret_cast<float4*>(c + (blockIdx.y * 64 + y * 4 + r) * n + blockIdx.x * 64)[x] = sums[r];
  }
}

struct Products {
  std::vector<Case> cases;

  // Each block makes `tile` outputs; a tile of no size means a fixed grid of `tile.z` blocks.
  template <class T>
  void add(const std::string& name, void (*kernel)(const T*, const T*, T*, int), dim3 tile,
           dim3 block, const std::vector<int>& sizes = {1024, 3072}, int shared_bytes = 0) {
    for (int n : sizes) {
      const dim3 grid = tile.x ? dim3(blocks_for(n, tile.x), blocks_for(n, tile.y)) : dim3(tile.z);
      cases.push_back({name + "/" + std::to_string(n), n * n * sizeof(T) / 4, [=](const Data& d) {
                         kernel<<<grid, block, shared_bytes>>>(d.a<T>(), d.b<T>(), d.out<T>(), n);
                       }});
    }
  }

  template <class T, int Rows, int Cols, int Depth, int R, int C, Layout How = Layout::adjacent>
  void add_blocked(const std::string& name) {
    add(name, blocked<T, Rows, Cols, Depth, R, C, How>, {Cols, Rows}, Rows * Cols / (R * C));
  }
};
