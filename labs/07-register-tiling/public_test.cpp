#include <gtest/gtest.h>

#include "common/testing/awkward_products.h"

namespace gpulab::suite {

// Multiples of every usual tile, and deep enough that both of two buffers are filled again.
TEST(WholeTiles, SeveralSteps) { check_matmul({.m = 256, .n = 256, .k = 128}); }

TEST(Edges, ThreeDifferentSizes) { check_matmuls({{19, 135, 71}, {135, 71, 19}, {71, 19, 135}}); }
TEST(Edges, MultiplesOfFourOnly) { check_matmuls({{132, 36, 20}, {36, 140, 44}}); }
TEST(Edges, OneSizeOffFour) { check_matmuls({{33, 40, 24}, {32, 42, 24}, {32, 40, 27}}); }
TEST(Edges, OneToThree) { check_matmuls({{1, 1, 1}, {1, 2, 3}, {3, 1, 2}, {2, 3, 1}}); }
TEST(Edges, TallWideAndDeep) { check_matmuls({{600, 3, 5}, {3, 600, 5}, {9, 8, 600}}); }

TEST(Repeats, NewValuesInTheSameArrays) { check_matmul({33, 47, 150}, {.calls = 2}); }

TEST(AnyAddress, OneMatrixAtATime) {
  check_each<Offsets>({{.a = 1}, {.b = 2}, {.c = 3}},
                      [](Offsets offsets) { return check_matmul_at(offsets, {128, 128, 16}); });
}

// The simulator's case is shallow, so that it can afford enough cells to fill an H100.
TEST(Speed, Product) { check_matmul(on_gpu() ? Shape{4096, 4096, 4096} : Shape{2048, 2048, 256}); }

}  // namespace gpulab::suite
