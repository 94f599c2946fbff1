#include <gtest/gtest.h>

#include "check_strided.h"

namespace gpulab::suite {

TEST(Roomy, EveryTinyShape) { check_strided_each(tiny_shapes(), random_int(9, 40)); }
TEST(Roomy, RandomSizes) { check_strided_each(every_order(ragged_shape()), random_int(500, 600)); }

TEST(Tight, EverySmallBudget) {
  const Shape shape = ragged_shape();
  check_each<int>({1, 2, 3, 4, 5, 6}, [&](int blocks) { return check_strided(shape, blocks); });
}
TEST(Tight, RandomSizesInEveryOrder) { check_strided_each(every_order(ragged_shape()), 3); }
TEST(Tight, RandomTallWideAndDeep) { check_strided_each(skinny_shapes(), ragged_size(3, 11)); }
TEST(Tight, NewValuesInTheSameArrays) { check_strided(ragged_shape(), 4, {.calls = 3}); }

TEST(Large, Ragged) { check_strided(large_ragged_shape(), ragged_size(100, 300)); }

}  // namespace gpulab::suite
