#include <gtest/gtest.h>

#include "check_sum.h"

namespace gpulab::suite {

TEST(WholeBlocks, Short) { check_sum({.n = 4096}); }
TEST(WholeBlocks, Long) { check_sum({.n = 1 << 17}); }

TEST(AnySize, OffTheBlock) { check_sums({{.n = 1003}, {.n = 70001}}); }
TEST(AnySize, OneToThree) { check_sums({{.n = 1}, {.n = 2}, {.n = 3}}); }
TEST(AnySize, NoValues) { check_sum({.n = 0, .offset = 4}); }

TEST(Repeats, NewValuesInTheSameArray) { check_sum({.n = 20011, .calls = 2}); }

TEST(AnyAddress, OffSixteenBytes) { check_sums({{.n = 5000, .offset = 1}, {.n = 2, .offset = 1}}); }

TEST(Speed, Sum) { check_sum({.n = on_gpu() ? 1U << 27 : 1U << 24}); }

}  // namespace gpulab::suite
