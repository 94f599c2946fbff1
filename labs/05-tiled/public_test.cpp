#include <gtest/gtest.h>

#include "common/testing/product.h"

namespace gpulab::suite {

// Multiples of every usual tile, and deep enough that any tile is filled more than once.
TEST(WholeTiles, SeveralSteps) { check_matmul({.m = 128, .n = 128, .k = 256}); }

TEST(Edges, ThreeDifferentSizes) { check_matmuls(every_order({19, 40, 71})); }
TEST(Edges, OneToThree) { check_matmuls({{1, 1, 1}, {1, 2, 3}, {3, 1, 2}, {2, 3, 1}}); }
TEST(Edges, TallWideAndDeep) { check_matmuls({{1100, 3, 5}, {3, 1100, 5}, {9, 8, 1100}}); }

TEST(Repeats, NewValuesInTheSameArrays) { check_matmul({33, 47, 21}, {.calls = 2}); }

TEST(Speed, Product) { check_matmul(on_gpu() ? Shape{2048, 2048, 2048} : Shape{1024, 1024, 128}); }

}  // namespace gpulab::suite
