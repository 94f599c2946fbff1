// Splits into ordinary row-major FP16 matrices, and transposes B's fragments as it reads them.
// Values too spread out for FP16 send the whole product to a plain FP32 kernel.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#include "matmul.h"
#include "tensor_tools.h"

constexpr int kTile = 128, kDepth = 32;

// One matrix, and its halves, which are padded with zeros to whole tiles.
struct Operand {
  const float* cells;
  int rows, cols, padded_rows, padded_cols;
  unsigned *largest, *total;  // of the exponent fields, for each row of A or column of B
  half *hi, *lo;

  __device__ float at(int row, int col) const {
    return row < rows && col < cols ? cells[row * cols + col] : 0;
  }
};

__device__ unsigned exponent_of(float x) { return __float_as_uint(x) >> 23 & 0xff; }

// A warp takes 1024 terms of a row.
__global__ void measure_rows(Operand a) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  unsigned largest = 0, total = 0;
  for (int i = threadIdx.x; i < 1024; i += 32) {
    const unsigned exponent = exponent_of(a.at(row, blockIdx.x * 1024 + i));
    largest = max(largest, exponent);
    total += exponent;
  }
  largest = __reduce_max_sync(~0u, largest);
  total = __reduce_add_sync(~0u, total);
  if (threadIdx.x > 0) return;
  atomicMax(&a.largest[row], largest);
  atomicAdd(&a.total[row], total);
}

// A thread takes 32 terms of a column.
__global__ void measure_columns(Operand b) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned largest = 0, total = 0;
  for (int i = 0; i < kDepth; ++i) {
    const unsigned exponent = exponent_of(b.at(blockIdx.y * kDepth + i, col));
    largest = max(largest, exponent);
    total += exponent;
  }
  atomicMax(&b.largest[col], largest);
  atomicAdd(&b.total[col], total);
}

// What brings a line's largest value to between 2^14 and 2^15, and what undoes that.
__device__ float scale_of(unsigned largest) { return __uint_as_float((268 - largest) << 23); }
__device__ float unit_of(unsigned largest) { return __uint_as_float((largest - 14) << 23); }

template <bool kByRow>
__global__ void split(Operand x, unsigned* too_wide) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  if (col >= x.padded_cols) return;
  float values[8];
  for (int i = 0; i < 8; ++i) values[i] = x.at(blockIdx.y * 8 + i, col);
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const int row = blockIdx.y * 8 + i, line = kByRow ? row : col;
    const unsigned largest = __ldg(&x.largest[line]);
    if (row < x.rows && col < x.cols && (kByRow ? col : row) == 0) {
      const unsigned mean = x.total[line] / (kByRow ? x.cols : x.rows);
      if (largest - mean > 7 || largest < 47 || largest > 207) atomicOr(too_wide, 1);
    }
    const float scaled = values[i] == 0 ? 0 : values[i] * scale_of(largest);
    x.hi[row * x.padded_cols + col] = scaled;
    x.lo[row * x.padded_cols + col] = scaled - __half2float(__float2half(scaled));
  }
}

// Rows are 16 bytes longer than they need be, so that ldmatrix meets no bank conflict.
struct Stage {
  half a[2][kTile][kDepth + 8];
  half b[2][kDepth][kTile + 8];
};

__device__ void ldmatrix_transposed(unsigned (&r)[4], const half* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row))));
}

__device__ void start_copy(Stage& stage, const Operand& a, const Operand& b, int first) {
  for (int round = 0; round < 2; ++round) {
    const int t = threadIdx.x + 256 * round;
    const int in_a = (blockIdx.y * kTile + t / 4) * a.padded_cols + first + t % 4 * 8;
    const int in_b = (first + t / 16) * b.padded_cols + blockIdx.x * kTile + t % 16 * 8;
    for (int part = 0; part < 2; ++part) {
      __pipeline_memcpy_async(&stage.a[part][t / 4][t % 4 * 8], (part ? a.lo : a.hi) + in_a, 16);
      __pipeline_memcpy_async(&stage.b[part][t / 16][t % 16 * 8], (part ? b.lo : b.hi) + in_b, 16);
    }
  }
  __pipeline_commit();
}

// Eight warps, each with 64 x 32 cells.
__global__ void __launch_bounds__(256, 2)
    multiply(Operand a, Operand b, float* c, const unsigned* too_wide) {
  if (*too_wide) return;
  extern __shared__ Stage stages[];
  const int lane = threadIdx.x % 32, top = threadIdx.x / 128 * 64, left = threadIdx.x / 32 % 4 * 32;
  float sums[4][4][4] = {};
  start_copy(stages[0], a, b, 0);
  for (int chunk = 0; chunk * kDepth < a.cols; ++chunk) {
    __pipeline_wait_prior(0);
    __syncthreads();
    if ((chunk + 1) * kDepth < a.cols)
      start_copy(stages[1 - chunk % 2], a, b, (chunk + 1) * kDepth);
    const Stage& stage = stages[chunk % 2];
#pragma unroll
    for (int step = 0; step < kDepth; step += 16) {
      unsigned of_b[2][2][4], of_a[2][4];
      for (int i = 0; i < 4; ++i) {
        ldmatrix_transposed(of_b[i / 2][i % 2],
                            &stage.b[i / 2][step + lane % 16][left + i % 2 * 16 + lane / 16 * 8]);
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        for (int part = 0; part < 2; ++part) {
          ldmatrix(of_a[part], &stage.a[part][top + 16 * i + lane % 16][step + lane / 16 * 8]);
        }
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          float fresh[4] = {};
          mma<true>(fresh, of_a[1], of_b[0][j / 2] + j % 2 * 2);
          mma<true>(fresh, of_a[0], of_b[1][j / 2] + j % 2 * 2);
          mma<true>(fresh, of_a[0], of_b[0][j / 2] + j % 2 * 2);
          for (int r = 0; r < 4; ++r) sums[i][j][r] += fresh[r];
        }
      }
    }
  }
#pragma unroll
  for (int cell = 0; cell < 64; ++cell) {
    const int i = cell / 16, j = cell / 4 % 4, r = cell % 4;
    const int row = blockIdx.y * kTile + top + 16 * i + lane / 4 + r / 2 * 8;
    const int col = blockIdx.x * kTile + left + 8 * j + lane % 4 * 2 + r % 2;
    const float sum =
        sums[i][j][r] * unit_of(__ldg(&a.largest[row])) * unit_of(__ldg(&b.largest[col]));
    if (row < a.rows && col < b.cols) c[row * b.cols + col] = sum;
  }
}

__global__ void multiply_plainly(Operand a, Operand b, float* c, const unsigned* too_wide) {
  if (!*too_wide) return;
  for (int cell = blockIdx.x * blockDim.x + threadIdx.x; cell < a.rows * b.cols;
       cell += gridDim.x * blockDim.x) {
    float sum = 0;
    for (int i = 0; i < a.cols; ++i) sum += a.at(cell / b.cols, i) * b.at(i, cell % b.cols);
    c[cell] = sum;
  }
}

int round_up(int x, int unit) { return (x + unit - 1) / unit * unit; }

void matmul(const float* a_cells, const float* b_cells, float* c, int m, int n, int k) {
  const int rows = round_up(m, kTile), cols = round_up(n, kTile), depth = round_up(k, kDepth);
  const size_t stats_bytes = sizeof(unsigned) * (2 * (rows + cols) + 1);
  auto* halves = allocate_scratch<half>(sizeof(half) * 2 * (rows + cols) * depth);
  auto* stats = allocate_scratch<unsigned>(stats_bytes);
  cudaMemsetAsync(stats, 0, stats_bytes);
  const Operand a = {
      a_cells, m, k, rows, depth, stats, stats + rows, halves, halves + rows * depth};
  const Operand b = {b_cells,
                     k,
                     n,
                     depth,
                     cols,
                     a.total + rows,
                     a.total + rows + cols,
                     a.lo + rows * depth,
                     a.lo + (rows + cols) * depth};
  unsigned* too_wide = b.total + cols;

  measure_rows<<<dim3((k + 1023) / 1024, rows / 8), dim3(32, 8)>>>(a);
  measure_columns<<<dim3(cols / kTile, depth / kDepth), kTile>>>(b);
  split<true><<<dim3((depth + 127) / 128, rows / 8), 128>>>(a, too_wide);
  split<false><<<dim3(cols / 128, depth / 8), 128>>>(b, too_wide);
  cudaFuncSetAttribute(multiply, cudaFuncAttributeMaxDynamicSharedMemorySize, 2 * sizeof(Stage));
  multiply<<<dim3(cols / kTile, rows / kTile), 256, 2 * sizeof(Stage)>>>(a, b, c, too_wide);
  multiply_plainly<<<(rows / kTile) * (cols / kTile), 1024>>>(a, b, c, too_wide);
  cudaFreeAsync(halves, nullptr);
  cudaFreeAsync(stats, nullptr);
}
