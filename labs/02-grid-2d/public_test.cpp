#include <gtest/gtest.h>

#include "check_square.h"

namespace gpulab::suite {

TEST(WholeBlocks, SeveralEachWay) { check_square(64); }

TEST(AnySize, OffTheBlock) { check_squares({50, 33, 7}); }
TEST(AnySize, OneToThree) { check_squares({1, 2, 3}); }

TEST(Repeats, NewValuesInTheSameArrays) { check_square(37, /*calls=*/2); }

TEST(Speed, Product) { check_square(on_gpu() ? 1024 : 512); }

}  // namespace gpulab::suite
