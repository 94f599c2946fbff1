#include <gtest/gtest.h>

#include "tolerances.h"

namespace gpulab::suite {
namespace {

// Enough cells that an answer takes its fastest path, and enough terms to refill four stages.
Shape many_cells() { return {ragged_size(513, 560), ragged_size(561, 600), ragged_size(161, 191)}; }

}  // namespace

TEST(Plain, RandomWholeTiles) {
  check_matmuls({{512, 256, whole_size(64, 1, 3)}, {256, 512, whole_size(64, 1, 3)}}, kPlain);
}

TEST(Edges, EveryTinyShape) { check_matmuls(tiny_shapes(), kPlain); }
TEST(Edges, AroundAFragment) { check_matmuls(every_order({15, 32, 17}), kPlain); }
TEST(Edges, RandomSizesInEveryOrder) { check_matmuls(every_order(ragged_shape()), kPlain); }
TEST(Edges, RandomTallWideAndDeep) { check_matmuls(skinny_shapes(), kPlain); }
TEST(Edges, ManyCellsAtOddAddresses) {
  check_matmul_at({.a = 3, .b = 1, .c = 1}, {520, 528, 8 * ragged_size(3, 7)}, kPlain);
}
TEST(Edges, MillionsOfCells) {
  check_matmul({ragged_size(1793, 1850), ragged_size(1851, 1919), ragged_size(33, 47)}, kPlain);
}
TEST(Edges, Largest) { check_matmuls(largest_shapes(1 << 24), kPlain); }
TEST(Repeats, RandomShape) {
  check_matmul(ragged_shape(), {.calls = 3, .tolerance = kPlain.tolerance});
}

TEST(Accuracy, RandomShapes) { check_accurate({ragged_shape(), many_cells(), {530, 520, 1}}); }
TEST(Accuracy, Positive) {
  check_accurate({{20, 9, ragged_size(4000, 4200)}, many_cells()}, Values::positive);
}

// Scales that are kept from one call to the next go wrong here.
TEST(Scales, NewScalesInTheSameArrays) {
  const Shape shape = {ragged_size(513, 560), ragged_size(513, 560), ragged_size(17, 47)};
  check_matmul(shape, accurate(shape, Values::scaled, /*calls=*/2));
}
TEST(Scales, RandomShapes) { check_accurate(skinny_shapes(), Values::scaled); }
TEST(Scales, AlongKInRandomShapes) {
  check_scaled_along_k({ragged_shape(), {ragged_size(513, 560), 520, ragged_size(5, 31)}});
}
TEST(Scales, OneRandomWideLine) {
  const Shape shape = {ragged_size(513, 560), ragged_size(513, 560), ragged_size(33, 63)};
  const auto anywhere = [&](bool in_b) {
    return WideLines{in_b, random_int(0, (in_b ? shape.n : shape.m) - 1),
                     random_int(0, shape.k - 1)};
  };
  check_wide_lines(shape, {anywhere(false), anywhere(true)});
}
TEST(Scales, OneWideLineOfALargeProduct) {
  check_wide_lines({1801, 1867, 32}, {{.in_b = true, .only = 1531, .term = 22}});
  check_wide_lines({517, 531, 163}, {{.in_b = true, .only = 530, .term = 161}});
}

TEST(LargeEdges, Ragged) { check_matmul(large_ragged_shape(), kPlain); }
TEST(LargeAccuracy, Positive) { check_accurate({{2048, 2048, 4096}}, Values::positive); }
TEST(LargeScales, RowsOfAAndColumnsOfB) { check_accurate({large_ragged_shape()}, Values::scaled); }
TEST(LargeScales, AlongK) { check_scaled_along_k({large_ragged_shape()}); }

}  // namespace gpulab::suite
