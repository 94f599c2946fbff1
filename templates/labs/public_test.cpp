#include <gtest/gtest.h>

#include "check_scale.h"

TEST(WholeBlocks, Several) { check_scale(4096); }

TEST(Edges, Tiny) {
  for (const int n : {1, 2, 3}) check_scale(n);
}

TEST(Edges, OffTheBlock) { check_scale(1000); }

TEST(Large, OffTheBlock) { check_scale(50'000'001); }

TEST(Speed, Scale) { check_scale(gpulab::suite::on_gpu() ? 1 << 26 : 1 << 20); }
