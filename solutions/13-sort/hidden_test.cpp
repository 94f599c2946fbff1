#include <gtest/gtest.h>

#include "check_sort.h"

namespace gpulab::suite {

TEST(OneTile, RandomSizes) { check_sorts({{.n = random_int(2, 31)}, {.n = random_int(33, 127)}}); }

TEST(AnySize, AroundTheEdgesOfTiles) {
  for (const int edge : {256, 1024, 4096}) {
    if (!check_sort({.n = edge - 1, .keys = Keys::extreme_bytes})) return;
    if (!check_sort({.n = edge + 1})) return;
  }
}
TEST(AnySize, Long) { check_sort({.n = random_int(40'000, 70'000)}); }

TEST(SeveralBytes, RandomLengths) {
  check_sorts({{.n = random_int(5000, 10000), .bits = 16, .keys = Keys::extreme_bytes},
               {.n = random_int(300, 3000), .bits = 24, .calls = 2},
               {.n = random_int(9000, 17000), .bits = 32, .keys = Keys::one_low_byte}});
}

}  // namespace gpulab::suite
