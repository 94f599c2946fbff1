#include <gtest/gtest.h>

#include "check_add.h"

namespace gpulab::suite {

TEST(WholeBlocks, Short) { check_add(1024); }
TEST(WholeBlocks, Long) { check_add(8192); }

TEST(AnySize, OffTheBlock) { check_add(1000); }
TEST(AnySize, OneToThree) { check_adds({1, 2, 3}); }

TEST(Repeats, NewValuesInTheSameArrays) { check_add(4099, /*calls=*/2); }

TEST(Speed, Add) { check_add(on_gpu() ? 1 << 26 : 1 << 20); }

}  // namespace gpulab::suite
