// One test case, shared by the public and the hidden tests.
#pragma once

#include <vector>

#include "common/testing/arrays.h"

inline void check_scale(int n) {
  using namespace gpulab::suite;

  const float factor = has_own_sizes() ? 10 : random_values<float>(1, 2, 3)[0];
  const Problem problem({{"n", n}}, /*work=*/n);
  const auto x = problem.input("x", random_values<float>(n));
  const auto y = problem.output<float>("y", n);
  if (!problem.call("scale", x, y, factor, n)) return;

  // One multiplication has one right answer. Sums need `expect_close`.
  std::vector<float> expected(n);
  for (int i = 0; i < n; ++i) expected[i] = factor * x[i];
  const auto made_of = [](std::size_t i) { return std::vector<Elements>{{"x", i}}; };
  expect_equal(y, expected, {.made_of = made_of});
}
