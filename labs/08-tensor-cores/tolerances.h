// How close a product must come to the exact one, at each stage of this lab.
#pragma once

#include <cmath>
#include <vector>

#include "common/testing/awkward_products.h"

namespace gpulab::suite {

// Stage 1. The operands may be rounded to FP16, TF32 or even BF16, which has 8 bits.
inline constexpr ProductOptions kPlain = {.tolerance = {.extra_roundings = 0x1.1p17, .rms = 1e-2}};

// As good as FP32, whose rounding errors have both signs and so grow with the root of k. A bias
// grows with k itself. One product of split operands is worth a few dozen roundings at the worst.
inline ProductOptions accurate(Shape shape, Values values = Values::mixed, int calls = 1) {
  const double rms = (16 + std::sqrt(shape.k)) * 0x1p-24;
  return {.values = values, .calls = calls, .tolerance = {.extra_roundings = 48, .rms = rms}};
}

inline void check_accurate(const std::vector<Shape>& shapes, Values values = Values::mixed) {
  check_each(shapes, [&](Shape shape) { return check_matmul(shape, accurate(shape, values)); });
}

inline void check_scaled_along_k(const std::vector<Shape>& shapes) {
  check_each(shapes,
             [](Shape shape) { return check_matmul_scaled_along_k(shape, accurate(shape)); });
}

inline void check_wide_lines(Shape shape, const std::vector<WideLines>& cases) {
  check_each(cases, [&](const WideLines& lines) {
    return check_matmul_with_wide_lines(lines, shape, accurate(shape));
  });
}

}  // namespace gpulab::suite
