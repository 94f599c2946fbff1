// What a matrix product should be, in float64. Everything here is built for float and double.
#pragma once

#include <cstdint>
#include <vector>

#include "common/testing/matrix.h"

namespace gpulab::suite {

struct ExactRow {
  std::vector<double> values;
  std::vector<double> magnitudes;  // each cell's sum of |term|, which rounding errors scale with
};

// B's rows must be contiguous.
template <typename T>
ExactRow exact_row(const Product<T>& product, int row);

// The rows of `result`, the most suspect first, found in the time it takes to read the matrices.
// As in Freivalds' check, both sides are multiplied by a random vector; a row that holds even one
// cell outside the rounding bound then stands far out from the rest.
template <typename T>
std::vector<int> rows_by_suspicion(const Product<T>& product, Matrix<T> result, std::uint64_t seed);

}  // namespace gpulab::suite
