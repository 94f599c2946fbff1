// Calls the student's sum and checks the total.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "common/testing/suite.h"
#include "common/testing/wrong_cells.h"

namespace gpulab::suite {

struct SumCase {
  std::size_t n = 0;
  std::size_t offset = 0;  // in floats, from an aligned address to `values`
  int calls = 1;           // with the same pointers and new values
  int exponent = 0;        // the values lie within 2 to this power of 0
  bool has_outliers = false;
};

// A bound on rounding would hide a lost value among millions. So the values are multiples of a
// step, never 0, and coarse enough that no order of addition rounds at all. Past 2^22 values that
// rests on their random signs, which keep partial sums hundreds of times below the limit.
inline double fill_summable(std::span<float> values) {
  const int bits = std::max(2, 24 - static_cast<int>(std::bit_width(values.size())));
  const auto steps = static_cast<float>(1 << bits);
  fill_random(values, -steps, steps);
  if (has_own_sizes()) return std::accumulate(values.begin(), values.end(), 0.0);
  // On every core, since a GPU's timing repeats this on millions of values.
  constexpr std::size_t kStretch = 1 << 22;
  std::vector<double> totals(values.size() / kStretch + 1);
  on_all_cores(totals.size(), [&](std::size_t stretch) {
    const std::span<float> rest = values.subspan(stretch * kStretch);
    double total = 0;
    for (float& value : rest.first(std::min(rest.size(), kStretch))) {
      const int whole = static_cast<int>(value);
      value = (whole == 0 ? std::copysign(1.0F, value) : static_cast<float>(whole)) / steps;
      total += value;
    }
    totals[stretch] = total;
  });
  return std::accumulate(totals.begin(), totals.end(), 0.0);
}

// Makes a few values so large that a shorter type would round them. Returns what that adds. Among
// 1.1 to 1.9 million values, still no order of addition rounds in a float.
inline double add_outliers(std::span<float> values) {
  constexpr std::size_t kOutliers = 32;
  constexpr float kRise = 4097;
  for (std::size_t i = 0; i < kOutliers; ++i) values[i * values.size() / kOutliers] += kRise;
  return kOutliers * double{kRise};
}

// A sentence on what was added up instead, or nothing.
inline std::string guess_mistake(std::span<const float> values, double total, float got) {
  if (got == 0) return "\nnothing seems to have been added";
  if (values.size() > (1U << 18)) return "";  // such coarse values would match by chance
  for (std::size_t lost = 1; lost <= 3 && lost < values.size(); ++lost) {
    total -= values[values.size() - lost];
    if (total == got) return "\nthat is the sum without the last " + std::to_string(lost);
  }
  return "";
}

inline bool check_sum(const SumCase& sum_case) {
  const auto [n, offset, calls, exponent, has_outliers] = sum_case;
  const Problem problem({{"n", n}, {"offset", offset}}, /*work=*/n > 1 ? 1.0 * n - 1 : 0,
                        /*terms=*/n);
  // What lies before `values` is large, so that adding it shows.
  const auto array = problem.input("values", std::vector<float>(offset + n, 1000));
  const auto total = problem.output<float>("total", 1);
  const std::span<float> values = array.values().subspan(offset);
  for (int i = 0; i < calls; ++i) {
    double expected = fill_summable(values);
    if (has_outliers) expected += add_outliers(values);
    expected = std::ldexp(expected, exponent);
    if (exponent != 0) {
      for (float& value : values) value = std::ldexp(value, exponent);
    }
    if (!problem.call("sum", array.from(offset), total, n)) return false;
    if (total[0] == expected) continue;
    fail(is_unwritten(total[0]) ? "*total was never written"
                                : "*total is " + show_number(total[0]) + " and should be " +
                                      show_number(static_cast<float>(expected)) +
                                      guess_mistake(values, expected, total[0]));
    trace_back({.array = "total", .should_use = {{"values", 0, n}}});
    return false;
  }
  return true;
}

// Stops at the first case that fails, so that one mistake is reported once.
inline void check_sums(const std::vector<SumCase>& cases) {
  for (const SumCase& sum_case : cases) {
    if (!check_sum(sum_case)) return;
  }
}

}  // namespace gpulab::suite
