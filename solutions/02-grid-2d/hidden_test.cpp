#include <gtest/gtest.h>

#include "check_square.h"

namespace gpulab::suite {

TEST(WholeBlocks, RandomSize) { check_square(whole_size(64, 2, 3)); }

TEST(AnySize, AroundTheBlock) { check_squares({15, 17, 31, 63, 65}); }
TEST(AnySize, RandomSizes) { check_squares({ragged_size(4, 14), ragged_size(131, 190)}); }

TEST(Repeats, GrowingAndShrinking) {
  check_squares({ragged_size(20, 30), ragged_size(70, 90), ragged_size(35, 45)});
}

}  // namespace gpulab::suite
