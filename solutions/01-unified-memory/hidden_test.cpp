#include <gtest/gtest.h>

#include "check_managed.h"

namespace gpulab::suite {

TEST(Square, RandomSize) {
  const int n = whole_size(32, 2, 4);
  check_managed({n, n, n});
}

TEST(AnyShape, EveryTinyShape) { check_managed_each(tiny_shapes()); }
TEST(AnyShape, RandomSizesInEveryOrder) { check_managed_each(every_order(ragged_shape())); }
TEST(AnyShape, RandomTallWideAndDeep) { check_managed_each(skinny_shapes()); }

TEST(Repeats, RandomShape) { check_managed(ragged_shape(), {.calls = 3}); }

TEST(Large, Ragged) { check_managed(large_ragged_shape()); }

}  // namespace gpulab::suite
