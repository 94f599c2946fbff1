// Lab 07, tuned for an H100. Beyond the reference, it has patches of 8 x 16, reads each term's
// factors one term early, and uses smaller tiles and slices of k where large tiles are too few.
#include <algorithm>
#include <cstdint>

#include "cuda_check.h"
#include "matmul.h"
#include "patch.cuh"

int ceil_div(int x, int y) { return (x + y - 1) / y; }

// Each layer of the grid, blockIdx.z, takes its own `slice` of the terms.
template <typename T, bool kAligned>
__global__ void __launch_bounds__(T::kThreads, T::kBlocks) matmul_kernel(Product p, int slice) {
  __shared__ Tiles<T> tiles[2];  // one pair is read while the other is filled
  const int first_term = blockIdx.z * slice;
  const int terms = min(slice, p.k - first_term);

  Loader<T, kAligned> loader(p, first_term);
  loader.fetch(p, terms);
  loader.put(tiles[0]);
  __syncthreads();

  float sums[T::kRows][T::kCols] = {};
  int current = 0;
  Factors<T> next(tiles[current], 0);  // factors too are read one term ahead of their use
  for (int left = terms; left > 0; left -= T::kDepth) {
    loader.fetch(p, left - T::kDepth);
#pragma unroll
    for (int term = 0; term < T::kDepth; ++term) {
      if (term == T::kDepth - 1) {
        // One barrier is enough: the tiles that we fill here were last read before the last one.
        current ^= 1;
        loader.put(tiles[current]);
        __syncthreads();
      }
      const Factors<T> factors = next;
      next = Factors<T>(tiles[current], (term + 1) % T::kDepth);
      add_outer_product(sums, factors);
    }
  }
  store_patch<T, kAligned>(p, sums);
}

template <typename T>
void launch(const Product& p, int slices) {
  const int slice = ceil_div(p.k, slices * T::kDepth) * T::kDepth;
  const dim3 grid(ceil_div(p.n, T::kSide), ceil_div(p.m, T::kSide), ceil_div(p.k, slice));
  if (grid.z > 1) CUDA_CHECK(cudaMemsetAsync(p.c, 0, sizeof(float) * p.m * p.n));

  const uintptr_t addresses = reinterpret_cast<uintptr_t>(p.a) | reinterpret_cast<uintptr_t>(p.b);
  if (addresses % 16 == 0 && p.n % 4 == 0 && p.k % 4 == 0) {
    matmul_kernel<T, true><<<grid, T::kThreads>>>(p, slice);
  } else {
    matmul_kernel<T, false><<<grid, T::kThreads>>>(p, slice);
  }
  CUDA_CHECK(cudaGetLastError());
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  int device, multiprocessors;
  CUDA_CHECK(cudaGetDevice(&device));
  CUDA_CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));

  // Large tiles win unless the edges and the last wave of blocks waste over an eighth of the GPU.
  const int wave = Large::kBlocks * multiprocessors;
  const int waves = ceil_div(ceil_div(m, Large::kSide) * ceil_div(n, Large::kSide), wave);
  const double room = 1.0 * waves * wave * Large::kSide * Large::kSide;
  if (1.0 * m * n >= 0.875 * room) return launch<Large>({a, b, c, m, n, k}, 1);

  // When even small tiles are too few to fill the GPU, several blocks share each tile's terms.
  // That takes atomics, so only a long sum is cut finely.
  const int tiles = ceil_div(m, Small::kSide) * ceil_div(n, Small::kSide);
  const int slices = std::clamp((k > 1024 ? 2 : 1) * wave / tiles, 1, ceil_div(k, 128));
  launch<Small>({a, b, c, m, n, k}, slices);
}
