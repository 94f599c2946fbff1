// One test case of this lab, for the public and the hidden tests.
#pragma once

#include <vector>

#include "common/testing/product.h"

namespace gpulab::suite {

// Multiplies two random n x n matrices; further calls have the same pointers and new values.
inline bool check_square(int n, const ProductOptions& options = {}) {
  Problem problem({{"n", n}}, /*work=*/1.0 * n * n * n, /*terms=*/n);
  problem.define({"outputs", n * n});
  return check_product<double>(problem, {n, n, n}, options, [&](auto& a, auto& b, auto& c) {
    return problem.call("matmul", a, b, c, n);
  });
}

inline void check_squares(const std::vector<int>& sizes) {
  check_each(sizes, [](int n) { return check_square(n); });
}

}  // namespace gpulab::suite
