// Inputs made on the GPU, and errors measured there.
#pragma once

#include <cmath>
#include <cstdint>

#include "../chip/measure.cuh"
#include "cuda_check.h"

namespace gpulab::ladder {

template <typename Body>
__global__ void for_each_kernel(size_t count, Body body) {
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += stride) body(i);
}

template <typename Body>
void for_each_index(size_t count, Body body) {
  for_each_kernel<<<1024, 256>>>(count, body);
  CUDA_CHECK(cudaGetLastError());
}

// In [0, 1), and always the same for the same arguments.
__device__ inline double uniform(uint64_t stream, uint64_t index) {
  return (random_bits((stream << 40) + index) >> 11) * 0x1p-53;
}

enum class Values {
  mixed,            // in [-1, 1)
  positive,         // in [0, 1)
  half_zeros,       // mixed, with 0 in place of every negative value
  scaled_lines,     // mixed; A's rows and B's columns scaled at random, from 1e-12 to 1e12
  scaled_terms,     // the same for A's columns and B's rows
  balanced_terms,   // A's columns scaled so, and B's rows by the inverse
  ascending_terms,  // A's columns and B's rows scaled from 1e-12 steadily up to 1e12
};

// The factor on a row of A, or a column of B.
__device__ inline double line_scale(Values values, bool of_b, size_t line) {
  return values == Values::scaled_lines ? exp10(24 * uniform(3 + of_b, line) - 12) : 1;
}

__device__ inline double term_scale(Values values, bool of_b, size_t term, size_t k) {
  if (values == Values::scaled_terms) return exp10(24 * uniform(5 + of_b, term) - 12);
  if (values == Values::balanced_terms)
    return exp10((of_b ? -1 : 1) * (24 * uniform(5, term) - 12));
  return values == Values::ascending_terms ? exp10(24.0 * term / k - 12) : 1;
}

// Fills A or B, and its copy in float64.
template <typename T>
void fill(T* matrix, double* copy, size_t rows, size_t cols, bool of_b, Values values) {
  for_each_index(rows * cols, [=] __device__(size_t i) {
    const size_t line = of_b ? i % cols : i / cols, term = of_b ? i / cols : i % cols;
    const double value = uniform(1 + of_b, i);
    const double floor = values == Values::half_zeros ? 0 : -1;
    matrix[i] = (values == Values::positive ? value : fmax(2 * value - 1, floor)) *
                line_scale(values, of_b, line) * term_scale(values, of_b, term, of_b ? rows : cols);
    copy[i] = matrix[i];
  });
}

// The lines' scales are divided out, or the largest few cells would be all that counted.
template <typename T>
double relative_error(const T* result, const double* exact, size_t rows, size_t cols,
                      Values values) {
  const Buffer<double> squares(2);
  for_each_index(rows, [=, sums = squares.data()] __device__(size_t row) {
    double errors = 0, sizes = 0;
    for (size_t col = 0, i = row * cols; col < cols; ++col, ++i) {
      const double scale = line_scale(values, false, row) * line_scale(values, true, col);
      const double error = (result[i] - exact[i]) / scale, size = exact[i] / scale;
      errors += error * error;
      sizes += size * size;
    }
    atomicAdd(&sums[0], errors);
    atomicAdd(&sums[1], sizes);
  });
  double sums[2];
  CUDA_CHECK(cudaMemcpy(sums, squares.data(), sizeof(sums), cudaMemcpyDeviceToHost));
  return std::sqrt(sums[0] / sums[1]);
}

}  // namespace gpulab::ladder
