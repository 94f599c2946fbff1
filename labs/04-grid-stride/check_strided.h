// One test case of this lab, for the public and the hidden tests.
#pragma once

#include <vector>

#include "common/testing/product.h"

namespace gpulab::suite {

// Multiplies two random matrices; further calls have the same pointers and new values.
inline bool check_strided(Shape shape, int max_blocks, const ProductOptions& options = {}) {
  const Problem problem = product_problem(shape, {{"max_blocks", max_blocks}});
  return check_product<float>(problem, shape, options, [&](auto& a, auto& b, auto& c) {
    return problem.call("matmul", a, b, c, shape.m, shape.n, shape.k, max_blocks);
  });
}

inline void check_strided_each(const std::vector<Shape>& shapes, int max_blocks) {
  check_each(shapes, [&](Shape shape) { return check_strided(shape, max_blocks); });
}

}  // namespace gpulab::suite
