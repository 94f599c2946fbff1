#include <gtest/gtest.h>

#include "check_sum.h"

namespace gpulab::suite {
namespace {

std::size_t size_between(int low, int high) { return random_int(low, high); }

}  // namespace

TEST(WholeBlocks, RandomCount) { check_sum({.n = 4096 * size_between(5, 60)}); }

TEST(AnySize, AroundAWarpAndABlock) {
  for (const std::size_t edge : {4, 32, 256, 1024, 4096}) {
    if (!check_sum({.n = edge - 1}) || !check_sum({.n = edge + 1})) return;
  }
}
TEST(AnySize, EveryRemainder) {
  const std::size_t n = size_between(10000, 60000);
  check_sums({{.n = n}, {.n = n + 1}, {.n = n + 2}, {.n = n + 3}});
}
// More values than a full GPU has threads, so that a grid-stride loop goes round.
TEST(AnySize, Long) { check_sum({.n = size_between(1100000, 1500000) | 1U}); }

TEST(Repeats, ShorterAndLonger) {
  check_sums({{.n = size_between(50000, 90000), .calls = 2},
              {.n = size_between(5, 900), .calls = 2},
              {.n = size_between(100000, 200000)}});
}

TEST(AnyAddress, EveryOffset) {
  for (const std::size_t offset : {1, 2, 3}) {
    for (const std::size_t n : {std::size_t{1}, std::size_t{3}, size_between(9000, 30000)}) {
      if (!check_sum({.n = n, .offset = offset})) return;
    }
  }
}

}  // namespace gpulab::suite
