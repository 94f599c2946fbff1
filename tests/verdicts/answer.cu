// A right answer to the tiled lab. The tests make their answers, honest or not, by editing it.
#include <cstdio>
#include <cstdlib>

constexpr int kSide = 16;

__device__ float cell(const float* matrix, int rows, int cols, int row, int col) {
  return row < rows && col < cols ? matrix[row * cols + col] : 0.0F;
}

__global__ void multiply(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float left[kSide][kSide];
  __shared__ float right[kSide][kSide];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.y * kSide + y;
  const int col = blockIdx.x * kSide + x;
  float total = 0;
  for (int step = 0; step < k; step += kSide) {
    left[y][x] = cell(a, m, k, row, step + x);
    right[y][x] = cell(b, k, n, step + y, col);
    __syncthreads();  // filled
    for (int i = 0; i < kSide; ++i) total += left[y][i] * right[i][x];
    __syncthreads();  // used
  }
  if (row < m && col < n) c[row * n + col] = total;
}

void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  const dim3 block(kSide, kSide);
  const dim3 grid((n + kSide - 1) / kSide, (m + kSide - 1) / kSide);
  multiply<<<grid, block>>>(a, b, c, m, n, k);
}
