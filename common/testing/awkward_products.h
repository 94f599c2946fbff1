// Products that fast kernels get wrong: at odd addresses, and with scales that change along k.
#pragma once

#include <cstddef>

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

}  // namespace gpulab::suite
