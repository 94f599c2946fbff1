#include <gtest/gtest.h>

#include "check_add.h"

namespace gpulab::suite {

TEST(WholeBlocks, RandomLength) { check_add(whole_size(1024, 9, 60)); }

TEST(AnySize, AroundWarpsAndBlocks) { check_adds({31, 33, 127, 129, 255, 257, 1023, 1025}); }
TEST(AnySize, RandomLengths) { check_adds({ragged_size(4, 200), ragged_size(300'000, 400'000)}); }

TEST(Repeats, GrowingAndShrinking) {
  check_adds({ragged_size(500, 900), ragged_size(5000, 9000), ragged_size(50, 90)});
}

}  // namespace gpulab::suite
