// One test case for each program, shared by the public and the hidden tests.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "common/testing/arrays.h"

namespace gpulab::suite {

// The size at which a program must still be parallel.
inline constexpr int kLarge = 1 << 18;

// Leaving the work to a few threads ends any race, and mends nothing.
inline bool expect_parallel(int n) {
  constexpr int kMostInstructions = 400;
  const auto longest = static_cast<long>(counted("longest_warp_instructions").value_or(0));
  if (n != kLarge || longest <= kMostInstructions) return true;
  fail("the result is right, but the program is no longer parallel: its busiest warp executes " +
       std::to_string(longest) + " instructions, and " + std::to_string(kMostInstructions) +
       " are allowed");
  return false;
}

inline std::vector<int> small_values(int n) { return random_ints<int>(n, -400, 400); }

// The sums of runs of `length` elements.
inline bool expect_sums(const Buffer<int>& sums, const Buffer<int>& x, std::size_t length) {
  std::vector<int> expected(sums.size());
  for (std::size_t i = 0; i < x.size(); ++i) expected[i / length] += x[i];
  const auto made_of = [&](std::size_t run) {
    return std::vector<Elements>{{"x", run * length, std::min(length, x.size() - run * length)}};
  };
  return expect_equal(sums, expected, {.made_of = made_of});
}

inline bool check_differences(int n) {
  const Problem problem({{"n", n}}, /*work=*/n);
  const auto x = problem.input("x", small_values(n));
  const auto y = problem.output<int>("y", n - 1);
  if (!problem.call("differences", x, y, n)) return false;
  std::vector<int> expected(n - 1);
  for (int i = 0; i < n - 1; ++i) expected[i] = x[i + 1] - x[i];
  const auto made_of = [](std::size_t i) { return std::vector<Elements>{{"x", i, 2}}; };
  return expect_equal(y, expected, {.made_of = made_of}) && expect_parallel(n);
}

inline bool check_total(int n) {
  const Problem problem({{"n", n}}, /*work=*/n, /*terms=*/n);
  const auto x = problem.input("x", small_values(n));
  const auto total = problem.call_for<int>("total", x, n);
  int expected = 0;
  for (const int value : x.values()) expected += value;
  return total && expect_returned("the total", *total, expected) && expect_parallel(n);
}

inline bool check_count_above(int n) {
  const int limit = random_int(300, 350);
  const Problem problem({{"n", n}, {"limit", limit}}, /*work=*/n);
  const auto x = problem.input("x", small_values(n));
  const auto count = problem.output<int>("count", 1);
  if (!problem.call("count_above", x, n, limit, count)) return false;
  int expected = 0;
  for (const int value : x.values()) expected += value > limit ? 1 : 0;
  return expect_equal(count, std::vector{expected}) && expect_parallel(n);
}

inline bool check_row_sums(int rows, int columns) {
  const Problem problem({{"rows", rows}, {"columns", columns}}, /*work=*/rows * columns,
                        /*terms=*/columns);
  const auto x = problem.input("x", small_values(rows * columns)).in_rows_of(columns);
  const auto sums = problem.output<int>("sums", rows);
  return problem.call("row_sums", x, sums, rows, columns) && expect_sums(sums, x, columns) &&
         expect_parallel(rows * columns);
}

inline bool check_run_sums(int n) {
  constexpr int kRun = 256;
  const Problem problem({{"n", n}}, /*work=*/n, /*terms=*/kRun);
  const auto x = problem.input("x", small_values(n));
  const auto sums = problem.output<int>("sums", (n + kRun - 1) / kRun);
  return problem.call("run_sums", x, sums, n) && expect_sums(sums, x, kRun) && expect_parallel(n);
}

// The values are all negative, and seldom equal, so that no block's can stand in for another's.
inline bool check_largest(int n) {
  const Problem problem({{"n", n}}, /*work=*/n);
  const auto x = problem.input("x", random_ints<int>(n, -2'000'000'000, -1));
  const auto result = problem.output<int>("result", 1);
  if (!problem.call("largest", x, n, result)) return false;
  const int expected = *std::max_element(x.values().begin(), x.values().end());
  return expect_equal(result, std::vector{expected}) && expect_parallel(n);
}

// In one process, and up to the first that fails.
inline void check_sizes(bool (*check)(int), const std::vector<int>& sizes) {
  for (const int n : sizes) {
    if (!check(n)) return;
  }
}

}  // namespace gpulab::suite
