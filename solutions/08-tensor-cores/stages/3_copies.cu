// Stage 3: a kernel of its own splits each value once. So the tiles need no conversion and no
// guard, and asynchronous copies can fill them.
#include <cuda_bf16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include "matmul.h"
#include "tensor_tools.h"

using namespace nvcuda::wmma;

struct alignas(16) Chunk {
  __nv_bfloat16 terms[8];
};

// Each thread splits 8 terms. `pieces` is [chunk][piece][line], with zeros past the edges.
__global__ void split(const float* cells, int lines, int k, int line_stride, int term_stride,
                      Chunk* pieces) {
  const int line = blockIdx.x * 32 + threadIdx.x;
  Chunk chunks[3];
  for (int i = 0, term = 8 * blockIdx.y; i < 8; ++i, ++term) {
    float rest = line < lines && term < k ? cells[line * line_stride + term * term_stride] : 0;
    for (Chunk& chunk : chunks) {
      chunk.terms[i] = rest;
      rest -= __bfloat162float(chunk.terms[i]);
    }
  }
  for (int i = 0; i < 3; ++i) pieces[(3 * blockIdx.y + i) * gridDim.x * 32 + line] = chunks[i];
}

// Four warps, each with a 16 x 16 square of a 32 x 32 tile.
__global__ void multiply(const Chunk* a, const Chunk* b, float* c, int m, int n, int steps) {
  __shared__ alignas(32) __nv_bfloat16 tiles[2][3][32][24];  // [A or B][piece][line][term]
  __shared__ alignas(32) float c_tile[32][32];
  const int x = threadIdx.x, top = blockIdx.y * 32, left = blockIdx.x * 32;
  const int down = threadIdx.y / 2 * 16, across = threadIdx.y % 2 * 16;
  // Two warps copy A's tile and two B's, one for each of a step's chunks.
  const int side = threadIdx.y / 2, chunk = threadIdx.y % 2;
  const Chunk* own_line = (side == 0 ? a + top : b + left) + x;
  const int padded_lines = 32 * (side == 0 ? gridDim.y : gridDim.x);
  fragment<accumulator, 16, 16, 16, float> sums, part;
  fill_fragment(sums, 0);
  for (int step = 0; step < steps; ++step) {
    for (int piece = 0; piece < 3; ++piece) {
      const Chunk* from = own_line + (3 * (2 * step + chunk) + piece) * padded_lines;
      __pipeline_memcpy_async(&tiles[side][piece][x][8 * chunk], from, sizeof(Chunk));
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    fragment<matrix_a, 16, 16, 16, __nv_bfloat16, row_major> of_a[3];
    fragment<matrix_b, 16, 16, 16, __nv_bfloat16, col_major> of_b[3];
    for (int piece = 0; piece < 3; ++piece) {
      load_matrix_sync(of_a[piece], tiles[0][piece][down], 24);
      load_matrix_sync(of_b[piece], tiles[1][piece][across], 24);
    }
    fill_fragment(part, 0);
    for (int order = 2; order >= 0; --order) {
      for (int i = 0; i <= order; ++i) mma_sync(part, of_a[i], of_b[order - i], part);
    }
    for (int i = 0; i < part.num_elements; ++i) sums.x[i] += part.x[i];
    __syncthreads();
  }
  store_matrix_sync(&c_tile[down][across], sums, 32, mem_row_major);
  __syncthreads();
  for (int y = threadIdx.y; y < 32 && top + y < m && left + x < n; y += 4) {
    c[(top + y) * n + left + x] = c_tile[y][x];
  }
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  const dim3 grid((n + 31) / 32, (m + 31) / 32);
  const int steps = (k + 15) / 16, chunks_in_a_band = 3 * 2 * steps * 32;
  Chunk* of_a = allocate_scratch<Chunk>(sizeof(Chunk) * chunks_in_a_band * (grid.y + grid.x));
  Chunk* of_b = of_a + chunks_in_a_band * grid.y;
  split<<<dim3(grid.y, 2 * steps), 32>>>(a, m, k, k, 1, of_a);
  split<<<dim3(grid.x, 2 * steps), 32>>>(b, n, k, 1, n, of_b);
  multiply<<<grid, dim3(32, 4)>>>(of_a, of_b, c, m, n, steps);
  CUDA_CHECK(cudaFreeAsync(of_a, nullptr));
}
