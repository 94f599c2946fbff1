#include <gtest/gtest.h>

#include "check_histogram.h"

namespace gpulab::suite {
namespace {

std::size_t size_between(int low, int high) { return random_int(low, high); }

}  // namespace

TEST(WholeVectors, RandomCount) { check_histogram({.n = 16 * size_between(3000, 9000)}); }

TEST(AnySize, AroundAWarpAndABlock) {
  for (const std::size_t edge : {32, 512, 8192, 65'536}) {
    if (!check_histogram({.n = edge - 1}) || !check_histogram({.n = edge + 1})) return;
  }
}
TEST(AnySize, ShorterAndLonger) {
  check_histograms({{.n = size_between(50'000, 90'000) | 1, .calls = 2},
                    {.n = size_between(2, 15)},
                    {.n = size_between(200'000, 300'000)}});
}

TEST(AnyData, EveryKind) {
  check_histograms({{.n = 16 * size_between(5000, 15'000), .kind = Bytes::equal},
                    {.n = 16 * size_between(1000, 3000), .kind = Bytes::in_runs},
                    {.n = 16 * size_between(1000, 3000), .kind = Bytes::skewed}});
}

// The count outgrows a float's 24 bits, and 16 bits in each of 300 blocks.
TEST(AnyData, MillionsOfEqualBytes) {
  check_histogram({.n = size_between(20'000'000, 20'100'000) | 1, .kind = Bytes::equal});
}

}  // namespace gpulab::suite
