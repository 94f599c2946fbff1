#include <gtest/gtest.h>

#include "check_spmv.h"

namespace gpulab::suite {

// From 1 to 32 entries in each row.
TEST(ShortRows, Square) { check_spmv({.lengths = random_lengths(301, 1, 32)}); }
TEST(ShortRows, Wide) { check_spmv({.lengths = random_lengths(37, 1, 32), .width = 5000}); }
TEST(ShortRows, Tall) { check_spmv({.lengths = random_lengths(2503, 1, 2), .width = 3}); }
TEST(ShortRows, OneEntry) { check_spmv({.lengths = {1}}); }
TEST(ShortRows, EndingWhereWarpsDo) { check_spmv({.lengths = Lengths(256, 32)}); }
TEST(ShortRows, Fractions) {
  check_spmv({.lengths = random_lengths(200, 1, 32), .has_fractions = true});
}
TEST(ShortRows, NewMatrixInTheSameArrays) {
  check_spmv({.lengths = random_lengths(300, 1, 32), .calls = 3});
}

TEST(EmptyRows, HereAndThere) { check_spmv({.lengths = random_lengths(700, 0, 3)}); }
TEST(EmptyRows, FirstLastAndInLongRuns) {
  const Lengths empty(2100, 0);
  check_spmv({.lengths = joined({empty, Lengths(128, 32), empty, {1, 0, 7}, empty})});
}
TEST(EmptyRows, NoEntries) { check_spmv({.lengths = Lengths(5, 0)}); }

TEST(LongRows, AroundPowersOfTwo) {
  check_spmv({.lengths = {33, 64, 255, 256, 257, 1, 511, 512, 1025, 1024, 2048, 4097}});
}
TEST(LongRows, FirstAndLast) {
  check_spmv({.lengths = joined({{9001}, random_lengths(50, 1, 8), {5000}}), .calls = 2});
}
TEST(LongRows, Fractions) {
  check_spmv({.lengths = random_lengths(20, 33, 300), .has_fractions = true});
}

TEST(Balance, OneLongRow) {
  check_spmv({.lengths = joined({even_lengths(200), {1 << 17}, even_lengths(200)})});
}

TEST(Speed, EvenRows) { check_spmv({.lengths = even_lengths(on_gpu() ? 1 << 19 : 1 << 13)}); }
TEST(Speed, PowerLawRows) {
  check_spmv({.lengths = power_law_lengths(1 << 14, 1 << 15, on_gpu() ? 48 : 1)});
}

// For `gpulab check --size`.
TEST(Own, Sizes) {
  const int height = own_size("height", 5, 1, 1 << 12);
  const int width = own_size("width", 6, 1, 1 << 10);
  check_spmv({.lengths = random_lengths(height, 0, width), .width = width});
}

}  // namespace gpulab::suite
