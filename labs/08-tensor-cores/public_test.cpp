#include <gtest/gtest.h>

#include "tolerances.h"

namespace gpulab::suite {

// An answer may keep its fastest kernel for a product with this many cells.
constexpr Shape kManyCells = {.m = 531, .n = 517, .k = 37};

TEST(Plain, WholeTiles) { check_matmuls({{512, 256, 64}, {256, 512, 128}}, kPlain); }

TEST(Edges, ThreeDifferentSizes) {
  check_matmuls({{19, 135, 71}, {135, 71, 19}, {71, 19, 135}}, kPlain);
}
TEST(Edges, OneToThree) { check_matmuls({{1, 1, 1}, {1, 2, 3}, {3, 1, 2}, {2, 3, 1}}, kPlain); }
TEST(Edges, TallWideAndDeep) {
  check_matmuls({{600, 3, 5}, {3, 600, 5}, {9, 8, 600}, {40, 56, 300}}, kPlain);
}
TEST(Edges, OneSizeOffAFragment) {
  check_matmuls({{15, 32, 32}, {32, 17, 32}, {32, 32, 17}}, kPlain);
}
TEST(Edges, OffSixteenBytes) {
  check_matmul_at({.a = 1, .b = 2, .c = 3}, {64, 64, 32}, kPlain);
  check_matmul_at({.a = 2, .b = 3, .c = 1}, {520, 528, 24}, kPlain);
}
TEST(Edges, RaggedMillionsOfCells) { check_matmul({1801, 1867, 9}, kPlain); }
TEST(Edges, LongAndRagged) { check_matmuls(longest_shapes(), kPlain); }
// Less than matmul.h allows, so that `check` stays quick. `grade` goes all the way.
TEST(Edges, OverAMillionCells) { check_matmuls({{254, 4, 4160}, {4, 4160, 254}}, kPlain); }
TEST(Repeats, NewValuesInTheSameArrays) {
  check_matmul({33, 47, 150}, {.calls = 2, .tolerance = kPlain.tolerance});
}

TEST(Accuracy, MixedSigns) {
  check_accurate({{40, 56, 3}, {64, 64, 200}, {520, 530, 1}, kManyCells});
}
TEST(Accuracy, OffSixteenBytes) {
  check_each({{64, 64, 32}, {520, 528, 8}}, [](Shape shape) {
    return check_matmul_at({.a = 1, .b = 3, .c = 2}, shape, accurate(shape));
  });
}
TEST(Accuracy, PositiveAndDeep) {
  check_accurate({{16, 24, 8192}, {517, 531, 163}}, Values::positive);
}

TEST(Scales, RowsOfAAndColumnsOfB) {
  check_accurate({{48, 40, 70}, {2100, 9, 13}, {9, 2100, 13}, {9, 13, 2100}}, Values::scaled);
  check_matmul(kManyCells, accurate(kManyCells, Values::scaled, /*calls=*/2));
}
TEST(Scales, AlongK) { check_scaled_along_k({{48, 40, 70}, kManyCells}); }
TEST(Scales, WideInOneMatrixOnly) {
  for (const bool in_b : {false, true}) {
    check_wide_lines({48, 40, 70}, {{.in_b = in_b, .term = 69}});
    check_wide_lines(kManyCells,
                     {{.in_b = in_b, .term = 0}, {.in_b = in_b, .term = 31, .bits_apart = 24}});
  }
}
// Late in a tile of any usual size.
TEST(Scales, OneWideLine) {
  check_wide_lines(kManyCells, {{.in_b = false, .only = 251, .term = 36},
                                {.in_b = true, .only = 381, .term = 13}});
}
TEST(Scales, WideFirstOrLastLine) {
  check_wide_lines(kManyCells, {{.in_b = false, .only = kManyCells.m - 1, .term = 5},
                                {.in_b = true, .only = 0, .term = 20, .is_negative = true}});
}
TEST(Scales, WideLineWithManyTerms) {
  check_wide_lines({24, 40, 2100}, {{.in_b = false, .only = 0, .term = 2077}});
}
TEST(Scales, LinesOfZeros) {
  check_each({{48, 40, 70}, kManyCells},
             [](Shape shape) { return check_matmul_with_zero_lines(shape, accurate(shape)); });
}

// The simulator's case is shallow, so that it can afford enough cells to fill an H100.
TEST(Speed, Product) {
  check_accurate({on_gpu() ? Shape{4096, 4096, 4096} : Shape{2048, 2048, 256}});
}

// For `gpulab check --size`.
TEST(Own, Sizes) { check_matmul(own_shape()); }

}  // namespace gpulab::suite
