#include <gtest/gtest.h>

#include "tolerances.h"

namespace gpulab::suite {

// An answer may keep its fastest kernel for a product with this many cells.
constexpr Shape kManyCells = {.m = 531, .n = 517, .k = 37};

TEST(Plain, WholeTiles) { check_matmul({.m = 256, .n = 256, .k = 128}, kPlain); }

TEST(Edges, ThreeDifferentSizes) {
  check_matmuls({{19, 135, 71}, {135, 71, 19}, {71, 19, 135}}, kPlain);
}
TEST(Edges, OneToThree) { check_matmuls({{1, 1, 1}, {1, 2, 3}, {3, 1, 2}, {2, 3, 1}}, kPlain); }
TEST(Edges, TallWideAndDeep) { check_matmuls({{600, 3, 5}, {3, 600, 5}, {9, 8, 600}}, kPlain); }
TEST(Edges, OffSixteenBytes) { check_matmul_at({.a = 1, .b = 2, .c = 3}, {64, 64, 32}, kPlain); }
TEST(Repeats, NewValuesInTheSameArrays) {
  check_matmul({33, 47, 150}, {.calls = 2, .tolerance = kPlain.tolerance});
}

TEST(Accuracy, MixedSigns) { check_accurate({{40, 56, 3}, {64, 64, 200}, kManyCells}); }
TEST(Accuracy, PositiveAndDeep) { check_accurate({{16, 24, 4096}}, Values::positive); }

TEST(Scales, RowsOfAAndColumnsOfB) { check_accurate({{48, 40, 70}, kManyCells}, Values::scaled); }
TEST(Scales, AlongK) { check_scaled_along_k({{48, 40, 70}, kManyCells}); }

// The simulator's case is shallow, so that it can afford enough cells to fill an H100.
TEST(Speed, Product) {
  check_accurate({on_gpu() ? Shape{4096, 4096, 4096} : Shape{2048, 2048, 256}});
}

}  // namespace gpulab::suite
