#include "sim/model/cubin.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "sim/model/testing/bench.h"

namespace gpulab::sim::testing {
namespace {

using ::testing::Each;
using ::testing::Field;
using ::testing::IsEmpty;
using ::testing::Ne;

TEST(Cubin, GivesEachInstructionALineOfPtx) {
  const std::vector<model::MachineWord> words = model::read_kernel(test_cubin(), "tiled");

  EXPECT_GT(words.size(), 40);
  EXPECT_THAT(words, Each(Field(&model::MachineWord::ptx_line, Ne(0))));
}

TEST(Cubin, HasNoCodeForAnUnknownKernelOrAFileCutShort) {
  EXPECT_THAT(model::read_kernel(test_cubin(), "tile"), IsEmpty());
  EXPECT_THAT(model::read_kernel(test_cubin().substr(0, 1000), "tiled"), IsEmpty());
  EXPECT_THAT(model::read_kernel("", "tiled"), IsEmpty());
}

TEST(Cubin, WhateverItsDamageTheTimeIsFinite) {
  const model::MachineWord first = model::read_kernel(test_cubin(), "tiled").at(8);
  const std::size_t code = test_cubin().find({reinterpret_cast<const char*>(&first), 16});
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string damaged = test_cubin();
    for (int i = 0; i < 100; ++i) {
      const std::size_t at = round % 2 == 0 ? random() : code + random() % 1024;
      damaged[at % damaged.size()] = static_cast<char>(random());
    }

    const double ms = profile({"tiled", {1}, {16, 16}, 16, 256, Coverage::full, damaged}).time.ms;

    ASSERT_TRUE(std::isfinite(ms) && ms > 0) << round;
  }
}

}  // namespace
}  // namespace gpulab::sim::testing
