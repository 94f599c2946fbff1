// One test case of this lab, for the public and the hidden tests.
#pragma once

#include "common/testing/product.h"

namespace gpulab::suite {

// Calls matmul_init, then matmul one or more times, then matmul_cleanup.
inline bool check_managed(Shape shape, const ProductOptions& options = {}) {
  const Problem problem = product_problem(shape);
  const auto matmul = [&](auto& a, auto& b, auto& c) {
    return problem.call("matmul", a, b, c, shape.m, shape.n, shape.k);
  };
  return problem.call("matmul_init", shape.m, shape.n, shape.k) &&
         check_product<float>(problem, shape, options, matmul) && problem.call("matmul_cleanup");
}

inline void check_managed_each(const std::vector<Shape>& shapes) {
  check_each(shapes, [](Shape shape) { return check_managed(shape); });
}

}  // namespace gpulab::suite
