#include <gtest/gtest.h>

#include "check_bugs.h"

using namespace gpulab::suite;

TEST(Differences, Sizes) { check_sizes(check_differences, {512, 1000, 257, 2, kLarge}); }

TEST(Total, Sizes) { check_sizes(check_total, {1000, 512, 1, kLarge}); }

TEST(CountAbove, Sizes) { check_sizes(check_count_above, {1000, 512, 1, kLarge}); }

TEST(RowSums, Sizes) {
  if (check_row_sums(3, 1000) && check_row_sums(5, 1)) check_row_sums(128, kLarge / 128);
}

TEST(RunSums, Sizes) { check_sizes(check_run_sums, {512, 1000, 1, kLarge}); }

TEST(Largest, Sizes) { check_sizes(check_largest, {1000, 512, 1, kLarge}); }
