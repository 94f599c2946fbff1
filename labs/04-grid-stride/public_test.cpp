#include <gtest/gtest.h>

#include "check_strided.h"

namespace gpulab::suite {

TEST(Roomy, ThreeDifferentSizes) {
  check_strided_each(every_order({19, 40, 53}), /*max_blocks=*/100);
}
TEST(Roomy, OneToThree) {
  check_strided_each({{1, 1, 1}, {1, 2, 3}, {3, 1, 2}, {2, 3, 1}}, /*max_blocks=*/8);
}
TEST(Roomy, TinyAndHugeValues) {
  check_strided({40, 53, 19}, /*max_blocks=*/100, {.values = Values::scaled});
}
TEST(Roomy, TheLargestBudget) { check_strided({.m = 67, .n = 131, .k = 19}, /*max_blocks=*/4096); }

TEST(Tight, OneBlock) { check_strided({.m = 70, .n = 45, .k = 9}, /*max_blocks=*/1); }
TEST(Tight, SevenBlocksCalledTwice) {
  check_strided({.m = 131, .n = 250, .k = 5}, /*max_blocks=*/7, {.calls = 2});
}
TEST(Tight, TallWideAndDeep) {
  check_strided_each({{1100, 3, 5}, {3, 1100, 5}, {9, 8, 1100}}, /*max_blocks=*/2);
}
TEST(Tight, ChangingBudgets) {
  check_each<int>({5, 2, 6, 3, 11, 4, 1},
                  [](int blocks) { return check_strided({131, 67, 7}, blocks); });
}
TEST(Tight, EveryOrderOfSizes) { check_strided_each(every_order({19, 67, 131}), /*max_blocks=*/3); }
TEST(Tight, AMillionCellsForOneBlock) { check_strided({1031, 1021, 1}, /*max_blocks=*/1); }
TEST(Tight, AnOddBudget) { check_strided({269, 263, 3}, /*max_blocks=*/67); }
TEST(Tight, LongAndRagged) { check_strided_each(longest_shapes(), /*max_blocks=*/5); }
// Apart, so that they can run side by side.
TEST(Tight, LargestC) { check_strided(largest_shapes(17'000'000)[0], /*max_blocks=*/4096); }
TEST(Tight, LargestA) { check_strided(largest_shapes(17'000'000)[1], /*max_blocks=*/4096); }
TEST(Tight, LargestB) { check_strided(largest_shapes(17'000'000)[2], /*max_blocks=*/4096); }

TEST(Balance, ManyCellsForEachThread) {
  check_strided({.m = 384, .n = 384, .k = 64}, /*max_blocks=*/10);
}

TEST(Speed, Product) {
  check_strided(on_gpu() ? Shape{2048, 2048, 1024} : Shape{1024, 1024, 64}, /*max_blocks=*/512);
}

// For `gpulab check --size`.
TEST(Own, Sizes) { check_strided(own_shape(), own_size("max_blocks", 1, 1, 4096)); }

}  // namespace gpulab::suite
