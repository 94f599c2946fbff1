#include <gtest/gtest.h>

#include "check_strided.h"

namespace gpulab::suite {

TEST(Roomy, EveryTinyShape) { check_strided_each(tiny_shapes(), random_int(9, 40)); }
TEST(Roomy, RandomSizes) {
  const int blocks = random_int(500, 600);
  check_strided_each(every_order(ragged_shape()), blocks);
}

TEST(Tight, EverySmallBudget) {
  const Shape shape = ragged_shape();
  check_each<int>({1, 2, 3, 4, 5, 6}, [&](int blocks) { return check_strided(shape, blocks); });
}
TEST(Tight, RandomSizesInEveryOrder) { check_strided_each(every_order(ragged_shape()), 3); }
TEST(Tight, RandomTallWideAndDeep) {
  const int blocks = ragged_size(3, 11);
  check_strided_each(skinny_shapes(), blocks);
}
TEST(Tight, NewValuesInTheSameArrays) { check_strided(ragged_shape(), 4, {.calls = 3}); }

TEST(Large, Ragged) {
  const int blocks = ragged_size(100, 300);
  check_strided(large_ragged_shape(), blocks);
}

}  // namespace gpulab::suite
