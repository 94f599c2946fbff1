#include <gtest/gtest.h>

#include "check_scale.h"

TEST(WholeBlocks, Several) { check_scale(4096); }

TEST(Edges, Tiny) {
  for (const int n : {1, 2, 3}) check_scale(n);
}

TEST(Edges, OffTheBlock) { check_scale(1000); }

// The most that scale.h allows.
TEST(Speed, Scale) { check_scale(1 << 22); }

// For `gpulab check --size n=5`.
TEST(Own, Sizes) { check_scale(gpulab::suite::own_size("n", 5, 1, 1 << 20)); }
