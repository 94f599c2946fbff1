// Seeds for random tests. For a longer search: --gtest_shuffle --gtest_repeat=100.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <ranges>

namespace gpulab::sim::testing {

inline auto seeds(std::uint64_t count) {
  const std::uint64_t first =
      GTEST_FLAG_GET(shuffle) ? count * ::testing::UnitTest::GetInstance()->random_seed() : 0;
  return std::views::iota(first, first + count);
}

}  // namespace gpulab::sim::testing
