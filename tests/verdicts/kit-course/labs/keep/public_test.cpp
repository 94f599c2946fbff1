#include <gtest/gtest.h>

#include "common/testing/arrays.h"
#include "limit.h"

using namespace gpulab::suite;

namespace {

void check_keep(int n, int limit) {
  const Problem problem({{"n", n}}, n);
  const auto x = problem.input("x", random_ints<short>(n, -50, 49));
  const auto y = problem.output<short>("y", n);
  const auto on_host = problem.input("limit", std::vector{limit}).on_host();
  const auto count =
      problem.call_for<int>("keep", x, y, n, on_host, problem.scratch<int>("counter", 1));
  std::vector<short> kept;
  for (const short value : x.values()) {
    if (value < limit) kept.push_back(value);
  }
  if (!count || !expect_returned("the count", *count, kept.size())) return;
  if (expect_any_order(y.first(*count), kept)) expect_unwritten(y.slice(*count, n - *count));
}

}  // namespace

TEST(Keep, BelowTheLimitOnFile) {
  const auto limit = Problem({}, 0).call_for<Limit>("limit_on_file");
  if (!limit) return;
  EXPECT_TRUE(limit->was_read);
  EXPECT_EQ(limit->value, std::stoi(lab_file("data/limit.txt")));
  check_keep(1001, limit->value);
}

TEST(Keep, IntegersReachBothEndsOfTheirRange) {
  int seen[3] = {};
  for (const long value : random_ints<long>(300, -1, 1)) ++seen[value + 1];
  EXPECT_TRUE(seen[0] > 50 && seen[1] > 50 && seen[2] > 50);
}

TEST(Speed, Few) { check_keep(1 << 14, -50); }

TEST(Speed, All) { check_keep(1 << 14, 50); }

TEST(Own, Sizes) { check_keep(own_size("n", 5, 1, 100), 5); }
