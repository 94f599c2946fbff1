#include <gtest/gtest.h>

#include "common/testing/awkward_products.h"

namespace gpulab::suite {

// Multiples of every usual tile, and deep enough that both of two buffers are filled again.
TEST(WholeTiles, SeveralSteps) { check_matmuls({{256, 512, 128}, {512, 256, 64}}); }

TEST(Edges, ThreeDifferentSizes) { check_matmuls({{19, 135, 71}, {135, 71, 19}, {71, 19, 135}}); }
TEST(Edges, MultiplesOfFourOnly) { check_matmuls({{132, 36, 20}, {36, 140, 44}}); }
TEST(Edges, OneSizeOffFour) { check_matmuls({{33, 40, 24}, {32, 42, 24}, {32, 40, 27}}); }
TEST(Edges, OneSizeOffTheTile) {
  check_matmuls({{256, 256, 4}, {256, 256, 21}, {127, 256, 64}, {256, 129, 64}});
}
TEST(Edges, OneToThree) { check_matmuls({{1, 1, 1}, {1, 2, 3}, {3, 1, 2}, {2, 3, 1}}); }
TEST(Edges, TallWideAndDeep) {
  check_matmuls({{600, 3, 5}, {3, 600, 5}, {9, 8, 600}, {40, 56, 300}});
}
// An answer may keep its largest tiles for a product with this many cells.
TEST(Edges, MillionsOfCells) { check_matmul({2031, 2003, 19}); }
TEST(Edges, LinesOfZeros) { check_matmul_with_zero_lines({40, 71, 35}); }
TEST(Edges, TinyAndHugeValues) { check_matmul({40, 71, 19}, {.values = Values::scaled}); }
TEST(Edges, LongAndRagged) { check_matmuls(longest_shapes()); }
TEST(Edges, LargestC) { check_matmul(largest_shapes(1 << 24)[0]); }
// Less than matmul.h allows, so that `check` stays quick. `grade` goes all the way.
TEST(Edges, LargeAOrB) { check_matmuls({largest_shapes(5 << 19)[1], largest_shapes(5 << 19)[2]}); }

TEST(Repeats, NewValuesInTheSameArrays) { check_matmul({33, 47, 150}, {.calls = 2}); }
TEST(Repeats, AMillionCells) { check_matmul({1024, 1024, 8}, {.calls = 2}); }

TEST(AnyAddress, OneMatrixAtATime) {
  check_each<Offsets>({{.a = 1}, {.b = 2}, {.c = 3}},
                      [](Offsets offsets) { return check_matmul_at(offsets, {128, 128, 16}); });
}
TEST(AnyAddress, AllThreeAtOnce) {
  check_each<Offsets>({{2, 2, 2}, {3, 1, 1}},
                      [](Offsets offsets) { return check_matmul_at(offsets, {132, 44, 36}); });
}
TEST(AnyAddress, LargeMatrices) {
  check_each({{512, 512, 256}, {2048, 2048, 8}},
             [](Shape shape) { return check_matmul_at({1, 3, 2}, shape); });
}

// The simulator's case is shallow, so that it can afford enough cells to fill an H100.
TEST(Speed, Product) { check_matmul(on_gpu() ? Shape{4096, 4096, 4096} : Shape{2048, 2048, 256}); }

// For `gpulab check --size`.
TEST(Own, Sizes) { check_matmul(own_shape()); }

}  // namespace gpulab::suite
