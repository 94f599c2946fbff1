// Matrix products that the model was not developed against; see held_out.cu.
#include "products.cuh"

// Each block walks over tiles of 32 x 32 outputs, and each thread makes four of a row.
__global__ void wandering_tiles(const float* a, const float* b, float* c, int n) {
  __shared__ float left[32][33], right[32][32];
  const int x = threadIdx.x % 8 * 4, y = threadIdx.x / 8, across = n / 32;
  for (int tile = blockIdx.x; tile < across * across; tile += gridDim.x) {
    const int row = tile / across * 32 + y, col = tile % across * 32 + x;
    float sums[4] = {};
    for (int first = 0; first < n; first += 32) {
      for (int q = 0; q < 4; ++q) {
        left[y][x + q] = a[row * n + first + x + q];
        right[y][x + q] = b[(first + y) * n + col + q];
      }
      __syncthreads();
      for (int i = 0; i < 32; ++i) {
        for (int q = 0; q < 4; ++q) sums[q] += left[y][i] * right[i][x + q];
      }
      __syncthreads();
    }
    for (int q = 0; q < 4; ++q) c[row * n + col + q] = sums[q];
  }
}

// Each thread makes four outputs of a row, with 16-byte loads straight from global memory.
__global__ void direct_quads(const float* a, const float* b, float* c, int n) {
  const int col = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  float4 sums = {};
  for (int i = 0; i < n; ++i) {
    const float u = a[row * n + i];
    const float4 v = *reinterpret_cast<const float4*>(b + i * n + col);
    sums = {sums.x + u * v.x, sums.y + u * v.y, sums.z + u * v.z, sums.w + u * v.w};
  }
  *reinterpret_cast<float4*>(c + row * n + col) = sums;
}

// Only A goes through shared memory.
__global__ void half_tiled(const float* a, const float* b, float* c, int n) {
  __shared__ float left[16][64];
  const int col = blockIdx.x * 64 + threadIdx.x;
  float sums[16] = {};
  for (int first = 0; first < n; first += 64) {
    for (int r = 0; r < 16; ++r)
      left[r][threadIdx.x] = a[(blockIdx.y * 16 + r) * n + first + threadIdx.x];
    __syncthreads();
    for (int i = 0; i < 64; ++i) {
      const float v = b[(first + i) * n + col];
      for (int r = 0; r < 16; ++r) sums[r] += left[r][i] * v;
    }
    __syncthreads();
  }
  for (int r = 0; r < 16; ++r) c[(blockIdx.y * 16 + r) * n + col] = sums[r];
}

int main(int argc, char** argv) {
  Products all;
  all.add("wandering_tiles", wandering_tiles, {0, 0, 396}, 256);
  all.add("direct_quads", direct_quads, {64, 16}, {16, 16});
  all.add("half_tiled", half_tiled, {64, 16}, 64);
  all.add("direct_16x32", direct<float, Walk::rows>, {16, 32}, {16, 32}, {1200, 2560});
  all.add("direct_f64_b_transposed", direct<double, Walk::b_transposed>, {8, 16}, {8, 16},
          {900, 1536});
  all.add("coarse_8", coarse<8>, {64, 32}, {64, 4});
  all.add("tiles_20_padded", square_tiles<float, 20, 1>, {20, 20}, {20, 20});
  all.add("tiles_f64_8", square_tiles<double, 8, 0>, {8, 8}, {8, 8});
  all.add_blocked<float, 64, 32, 32, 8, 2>("blocked_64x32x32_8x2");
  all.add_blocked<float, 128, 128, 8, 8, 8, Layout::interleaved>(
      "blocked_128x128x8_8x8_interleaved");
  all.add_blocked<float, 64, 128, 16, 4, 8, Layout::a_transposed>(
      "blocked_64x128x16_4x8_transposed");
  all.add_blocked<double, 32, 64, 16, 2, 4, Layout::interleaved>(
      "blocked_f64_32x64x16_2x4_interleaved");
  return run_cases(all.cases, argc, argv);
}
