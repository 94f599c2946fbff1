#include <gtest/gtest.h>

#include "check_sort.h"

namespace gpulab::suite {

TEST(OneTile, AWarpOrLess) { check_sorts({{.n = 32}, {.n = 7}, {.n = 1}}); }
TEST(OneTile, SeveralWarps) { check_sorts({{.n = 128}, {.n = 99, .keys = Keys::extreme_bytes}}); }

TEST(AnySize, SeveralTiles) { check_sorts({{.n = 8192}, {.n = 1025}, {.n = 20003}}); }
TEST(AnySize, NoKeys) { check_sort({.n = 0}); }
TEST(AnySize, OneDigit) { check_sort({.n = 70001, .keys = Keys::one_low_byte}); }
TEST(AnySize, CalledAgain) { check_sorts({{.n = 5002, .calls = 2}, {.n = 9000}}); }

TEST(SeveralBytes, TwoThreeAndFour) {
  check_sorts({{.n = 200, .bits = 16}, {.n = 9001, .bits = 24}, {.n = 9001, .bits = 32}});
}
TEST(SeveralBytes, UnevenKeys) {
  for (const Keys keys : {Keys::extreme_bytes, Keys::equal, Keys::falling}) {
    if (!check_sort({.n = 9003, .bits = 32, .keys = keys})) return;
  }
}

// One byte shows the simulator all that a pass does. A GPU needs more to time.
TEST(Speed, Sort) {
  constexpr double kWorkPerKey = 64;  // a budget that eight slow passes fit in
  check_sort(on_gpu() ? SortCase{.n = 1 << 22, .bits = 32} : SortCase{.n = 1'099'999}, kWorkPerKey);
}

// For `gpulab check --size`.
TEST(Own, Sizes) { check_sort({.n = own_size("n", 10, 0, 1 << 20)}); }

}  // namespace gpulab::suite
