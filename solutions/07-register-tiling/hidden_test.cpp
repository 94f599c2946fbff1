#include <gtest/gtest.h>

#include "common/testing/awkward_products.h"

namespace gpulab::suite {

TEST(WholeTiles, RandomSizes) {
  check_matmuls({{512, 256, whole_size(64, 1, 3)}, {256, 512, whole_size(64, 1, 3)}});
}

TEST(Edges, EveryTinyShape) { check_matmuls(tiny_shapes()); }
TEST(Edges, AroundTheTile) { check_matmuls(every_order({127, 64, 129})); }
TEST(Edges, RandomMultiplesOfFour) {
  check_matmuls(
      every_order({4 * ragged_size(1, 7), 4 * ragged_size(9, 15), 4 * ragged_size(33, 39)}));
}
TEST(Edges, WholeTilesButForK) { check_matmuls({{256, 256, 4}, {256, 256, ragged_size(17, 31)}}); }
TEST(Edges, RandomSizesInEveryOrder) { check_matmuls(every_order(ragged_shape())); }
TEST(Edges, RandomTallWideAndDeep) { check_matmuls(skinny_shapes()); }
TEST(Edges, ManyCells) {
  check_matmul({ragged_size(1985, 2047), ragged_size(1985, 2047), ragged_size(17, 23)});
}
TEST(Edges, LargestA) { check_matmul(largest_shapes(1 << 24)[1]); }
TEST(Edges, LargestB) { check_matmul(largest_shapes(1 << 24)[2]); }

TEST(Repeats, RandomShape) { check_matmul(ragged_shape(), {.calls = 3}); }

TEST(AnyAddress, AllThreeMatrices) {
  check_each<Offsets>({{2, 1, 1}, {3, 3, 2}}, [](Offsets offsets) {
    return check_matmul_at(offsets, {whole_size(4, 9, 40), whole_size(4, 9, 40), 36});
  });
}

TEST(Large, Ragged) { check_matmul(large_ragged_shape()); }
TEST(Large, MultiplesOfFour) {
  check_matmul({4 * ragged_size(993, 1023), 4 * ragged_size(993, 1023), 4 * ragged_size(200, 300)});
}

}  // namespace gpulab::suite
