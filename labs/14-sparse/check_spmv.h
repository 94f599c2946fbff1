// Makes a sparse matrix, calls the student's spmv, and checks every row.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "common/testing/arrays.h"
#include "row_lengths.h"

namespace gpulab::suite {

struct MatrixCase {
  Lengths lengths;
  int width = 0;  // 0 for a square matrix, or a wider one if a row needs it
  int calls = 1;  // with the same pointers, and the rows in a new order
  // A bound on rounding would hide a lost term in a long row. So numbers are small, whole and never
  // 0, and no order of addition rounds at all. With fractions, keep rows under 500 entries.
  bool has_fractions = false;
};

inline void fill_numbers(std::span<float> numbers, bool has_fractions) {
  fill_random(numbers, -3, 3);
  if (has_own_sizes()) return;
  for (float& number : numbers) {
    const float kept = has_fractions ? number : static_cast<float>(static_cast<int>(number));
    number = kept + std::copysign(1.0F, number);
  }
}

struct SparseProduct {
  Buffer<int> row_starts;
  Buffer<int> columns;
  Buffer<float> values;
  Buffer<float> x;

  // A row's entries lie at random in a band around the diagonal, one in each equal part of it.
  void place_entries(const Lengths& lengths) const {
    constexpr int kBand = 256;
    const int width = static_cast<int>(x.size());
    std::partial_sum(lengths.begin(), lengths.end(), row_starts.values().begin() + 1);
    fill_random_ints(columns.values(), 0, 1 << 20);
    for (std::size_t row = 0; row < lengths.size(); ++row) {
      const int length = lengths[row];
      if (length == 0) continue;
      const int part = std::max(std::min(kBand, width) / length, 1);
      const auto diagonal = static_cast<int>(row * width / lengths.size());
      const int left = std::clamp(diagonal - part * length / 2, 0, width - part * length);
      int* column = &columns[row_starts[row]];
      for (int i = 0; i < length; ++i) column[i] = left + i * part + column[i] % part;
    }
  }

  double term(int entry) const { return double{values[entry]} * x[columns[entry]]; }

  double sum(int begin, int end) const {
    double sum = 0;
    for (int entry = begin; entry < end; ++entry) sum += term(entry);
    return sum;
  }

  // In any order, a float sum of n terms errs by less than (n + 1) * 2^-24 of their sizes' sum.
  double allowed_error(int begin, int end) const {
    double sizes = 0;
    for (int entry = begin; entry < end; ++entry) sizes += std::abs(term(entry));
    return (end - begin + 1) * 0x1p-24 * sizes;
  }

  std::vector<Elements> inputs_of(std::size_t row) const {
    const std::size_t begin = row_starts[row];
    const std::size_t end = row_starts[row + 1];
    if (begin == end) return {};
    std::vector<Elements> inputs = {{"values", begin, end - begin}};
    for (std::size_t entry = begin; entry < end; ++entry) {
      inputs.push_back({"x", static_cast<std::size_t>(columns[entry])});
    }
    return inputs;
  }

  bool is_in(const Buffer<float>& y, bool has_fractions) const {
    std::vector<double> expected(y.size());
    std::vector<double> allowed(y.size());
    for (std::size_t row = 0; row < y.size(); ++row) {
      expected[row] = sum(row_starts[row], row_starts[row + 1]);
      if (has_fractions) allowed[row] = allowed_error(row_starts[row], row_starts[row + 1]);
    }
    const auto first_32 = [this](std::size_t row) {
      return sum(row_starts[row], std::min(row_starts[row] + 32, row_starts[row + 1]));
    };
    return expect_close(y, expected, {.relative = 1, .magnitudes = allowed},
                        {.made_of = [this](std::size_t row) { return inputs_of(row); },
                         .guesses = {{"only the first 32 entries of a row are added", first_32}}});
  }
};

inline int median_length(Lengths lengths) {
  const auto middle = lengths.begin() + lengths.size() / 2;
  std::nth_element(lengths.begin(), middle, lengths.end());
  return *middle;
}

inline bool check_spmv(MatrixCase matrix) {
  Lengths& lengths = matrix.lengths;
  const int height = static_cast<int>(lengths.size());
  const int longest = *std::max_element(lengths.begin(), lengths.end());
  const int width = std::max(matrix.width > 0 ? matrix.width : height, longest);
  const int entries = std::accumulate(lengths.begin(), lengths.end(), 0);
  const Problem problem({{"height", height}, {"width", width}, {"entries", entries}},
                        /*work=*/entries, /*terms=*/median_length(lengths));
  const SparseProduct product{problem.input("row_starts", std::vector<int>(height + 1)),
                              problem.input("columns", std::vector<int>(entries)),
                              problem.input("values", std::vector<float>(entries)),
                              problem.input("x", std::vector<float>(width))};
  const auto y = problem.output<float>("y", height);
  for (int i = 0; i < matrix.calls; ++i) {
    if (i > 0) shuffle(lengths);
    product.place_entries(lengths);
    fill_numbers(product.values.values(), matrix.has_fractions);
    fill_numbers(product.x.values(), matrix.has_fractions);
    if (!problem.call("spmv", product.row_starts, product.columns, product.values, product.x, y,
                      height, width, entries)) {
      return false;
    }
    if (!product.is_in(y, matrix.has_fractions)) return false;
  }
  return true;
}

}  // namespace gpulab::suite
