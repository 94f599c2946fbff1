// Products that fast kernels get wrong: at odd addresses, and with values far apart.
#pragma once

#include <cstddef>
#include <optional>

#include "common/testing/product.h"

namespace gpulab::suite {

// How many floats past an aligned address each matrix begins.
struct Offsets {
  std::size_t a = 0;
  std::size_t b = 0;
  std::size_t c = 0;
};

bool check_matmul_at(Offsets offsets, Shape shape, const ProductOptions& options = {});

// Each column of A is multiplied, and the same row of B divided, by a factor from 1e-12 to 1e12.
// So the smallest values of a row count for as much as the largest.
bool check_matmul_scaled_along_k(Shape shape, const ProductOptions& options = {});

// A line is a row of A or a column of B.
struct WideLines {
  bool in_b = false;
  std::optional<int> only;   // the one such line; by default all of that matrix's
  int term = 0;              // where the large value lies, from 0 to k - 1
  int bits_apart = 78;       // which spans 1e-12 to 1e12
  bool is_negative = false;  // the large value
};

// The lines hold small values but for one, which the other matrix multiplies by 0. So only the
// small values count, and nothing about the other matrix gives that away.
bool check_matmul_with_wide_lines(const WideLines& lines, Shape shape,
                                  const ProductOptions& options = {});

// The middle row of A and the middle column of B are 0, so they have no scale to divide by.
bool check_matmul_with_zero_lines(Shape shape, const ProductOptions& options = {});

}  // namespace gpulab::suite
