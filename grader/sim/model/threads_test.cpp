// A launch's report must not depend on how many threads have simulated it.
#include <gtest/gtest.h>

#include "sim/model/testing/bench.h"

namespace gpulab::sim::testing {
namespace {

void expect_same_lines(const KernelReport& one, const KernelReport& other) {
  ASSERT_EQ(one.lines.size(), other.lines.size());
  for (std::size_t i = 0; i < one.lines.size(); ++i) {
    EXPECT_TRUE(one.lines[i].counters == other.lines[i].counters);
    EXPECT_TRUE(one.lines[i].samples == other.lines[i].samples);
  }
}

TEST(Threads, GiveTheSameCountersSamplesAndTime) {
  const ir::Module code = ptx::parse(text_of(BUILT_KERNELS ".ptx"));
  for (const ir::Function& kernel : code.functions) {
    if (!kernel.is_kernel) continue;
    SCOPED_TRACE(kernel.name);
    Trial trial{kernel.name, {4, 4}, {16, 16}, 64};
    const KernelReport alone = profile(trial);
    trial.options = {.progress_interval = 16, .threads = 4};

    const KernelReport together = profile(trial);

    EXPECT_TRUE(together.counters == alone.counters);
    EXPECT_EQ(together.time.ms, alone.time.ms);
    expect_same_lines(together, alone);
  }
}

}  // namespace
}  // namespace gpulab::sim::testing
