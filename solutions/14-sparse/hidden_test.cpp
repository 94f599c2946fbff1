#include <gtest/gtest.h>

#include "check_spmv.h"

namespace gpulab::suite {

TEST(ShortRows, RandomSizes) {
  check_spmv(
      {.lengths = random_lengths(random_int(300, 700), 1, 32), .width = random_int(32, 900)});
}
TEST(ShortRows, EveryTinyHeight) {
  for (int height = 1; height <= 9; ++height) {
    if (!check_spmv({.lengths = random_lengths(height, 1, 4), .width = 4})) return;
  }
}
TEST(ShortRows, OneEntryEach) { check_spmv({.lengths = Lengths(random_int(2100, 2500), 1)}); }

TEST(EmptyRows, RandomRuns) {
  Lengths lengths;
  for (int run = 0; run < 12; ++run) {
    lengths = joined({lengths, Lengths(random_int(1, 400), 0), random_lengths(5, 0, 32)});
  }
  check_spmv({.lengths = lengths});
}
TEST(EmptyRows, WhereSharesMeet) {
  Lengths lengths;
  for (int row = 0; row < 160; ++row)
    lengths = joined({lengths, {32}, Lengths(random_int(0, 2), 0)});
  check_spmv({.lengths = lengths});
}

TEST(LongRows, RandomLengths) { check_spmv({.lengths = random_lengths(12, 33, 3000)}); }
TEST(LongRows, OneRow) { check_spmv({.lengths = {random_int(9000, 12000)}}); }
TEST(LongRows, RandomPowerLaw) {
  check_spmv({.lengths = power_law_lengths(random_int(500, 900), 3000), .calls = 2});
}

TEST(Large, PowerLawWithEmptyRows) {
  check_spmv({.lengths = power_law_lengths(1 << 22, random_int(1 << 19, 1 << 20))});
}

}  // namespace gpulab::suite
