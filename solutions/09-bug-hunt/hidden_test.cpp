#include <gtest/gtest.h>

#include "check_bugs.h"

using namespace gpulab::suite;

namespace {

// Off the block, on it, and with more blocks than a block has threads.
std::vector<int> random_sizes() {
  return {2 * random_int(300, 3000) + 1, 256 * random_int(3, 20), random_int(70'000, 80'000)};
}

}  // namespace

TEST(Differences, RandomSizes) { check_sizes(check_differences, random_sizes()); }

TEST(Total, RandomSizes) { check_sizes(check_total, random_sizes()); }

TEST(CountAbove, RandomSizes) { check_sizes(check_count_above, random_sizes()); }

TEST(RowSums, RandomSizes) {
  const int wide = random_int(300, 3000);
  if (!check_row_sums(random_int(2, 9), wide)) return;
  const int narrow = random_int(2, 200);
  check_row_sums(random_int(20, 90), narrow);
}

TEST(RunSums, RandomSizes) { check_sizes(check_run_sums, random_sizes()); }

TEST(Largest, RandomSizes) { check_sizes(check_largest, random_sizes()); }
