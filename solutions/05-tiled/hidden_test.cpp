#include <gtest/gtest.h>

#include "common/testing/product.h"

namespace gpulab::suite {

TEST(WholeTiles, RandomSizes) {
  check_matmuls({{256, 128, whole_size(128, 3, 4)}, {128, whole_size(128, 3, 4), 256}});
}

TEST(Edges, EveryTinyShape) { check_matmuls(tiny_shapes()); }
TEST(Edges, AroundTheTile) { check_matmuls(every_order({31, 64, 33})); }
TEST(Edges, MultiplesOfFourOnly) { check_matmuls(every_order({12, 36, 68})); }
TEST(Edges, RandomSizesInEveryOrder) { check_matmuls(every_order(ragged_shape())); }
TEST(Edges, RandomTallWideAndDeep) { check_matmuls(skinny_shapes()); }
TEST(Edges, Largest) { check_matmuls(largest_shapes(5 << 20)); }

TEST(Repeats, RandomShape) { check_matmul(ragged_shape(), {.calls = 12}); }
TEST(Repeats, AsManyCellsAsAreTimed) { check_matmul({512, 512, 32}, {.calls = 2}); }

TEST(Large, Ragged) { check_matmul(large_ragged_shape()); }

}  // namespace gpulab::suite
