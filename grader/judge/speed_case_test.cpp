#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "judge/call_time.h"
#include "judge/large_case.h"

namespace gpulab::judge {
namespace {

// Of a product in tiles, with 64 times the work if it is large.
Usage tiled_usage(std::uint64_t scale) {
  Usage usage{.work = 1e6 * static_cast<double>(scale)};
  usage.totals.multiply_adds = 1'000'000 * scale;
  usage.totals.global_load_bytes = 250'000 * scale;
  usage.totals.shared_load_bytes = 8'000'000 * scale;
  usage.totals.barriers = 2'000 * scale;
  usage.totals.warp_instructions = 100'000 * scale;
  usage.kernels = {{.name = "tiled", .counters = usage.totals}};
  return usage;
}

std::string doubt_if(std::uint64_t sim::Counters::* counter, double factor) {
  Usage large = tiled_usage(64);
  large.totals.*counter =
      static_cast<std::uint64_t>(static_cast<double>(large.totals.*counter) * factor);
  large.kernels[0].counters = large.totals;
  large.kernels[0].ran_in_part = true;
  return disagreement(tiled_usage(1), large, "multiply_adds");
}

TEST(LargeCase, IsBelievedIfOnlyItsFixedCostsWeighLess) {
  EXPECT_EQ(doubt_if(&sim::Counters::multiply_adds, 0.99), "");
  EXPECT_EQ(doubt_if(&sim::Counters::warp_instructions, 0.7), "");
}

TEST(LargeCase, IsDoubtedIfItSkipsWork) {
  EXPECT_EQ(doubt_if(&sim::Counters::multiply_adds, 0.9),
            "`multiply_adds` is 0.9 for each unit of work there, and 1 in the checked case");
  EXPECT_THAT(doubt_if(&sim::Counters::barriers, 0.5), testing::HasSubstr("`barriers`"));
  EXPECT_THAT(doubt_if(&sim::Counters::global_load_bytes, 0), testing::HasSubstr("`global_load"));
}

TEST(LargeCase, IsBelievedIfItsFewBarriersAreForSettingUp) {
  Usage checked = tiled_usage(1);
  Usage large = tiled_usage(64);
  for (Usage* usage : {&checked, &large}) {
    usage->kernels[0].counters.threads = 3200;
    usage->kernels[0].counters.barriers = 300;
  }

  EXPECT_EQ(disagreement(checked, large, "multiply_adds"), "");
}

TEST(LargeCase, IsDoubtedIfItTakesAMuchLongerWay) {
  EXPECT_THAT(doubt_if(&sim::Counters::warp_instructions, 3), testing::HasSubstr("`warp_instr"));
}

// A kernel of 1 ms that ran in part, and then another.
std::string doubt_of_second_kernel(double ms) {
  Usage checked = tiled_usage(1);
  Usage large = tiled_usage(64);
  for (Usage* usage : {&checked, &large}) {
    usage->kernels.push_back({.name = "second", .counters = usage->totals, .time = {ms}});
    usage->kernels[0].time.ms = 1;
    usage->modelled_ms = 1 + ms;
  }
  large.kernels[0].ran_in_part = true;
  return disagreement(checked, large, "multiply_adds");
}

TEST(LargeCase, IsDoubtedIfMuchOfItsTimeMayRestOnGarbage) {
  EXPECT_THAT(doubt_of_second_kernel(0.5), testing::HasSubstr("`second` follows a launch"));
  EXPECT_EQ(doubt_of_second_kernel(0.05), "");
}

TEST(LargeCase, IsDoubtedIfItRunsAKernelThatWasNeverChecked) {
  Usage large = tiled_usage(64);
  large.kernels[0].name = "hasty";

  EXPECT_THAT(disagreement(tiled_usage(1), large, "multiply_adds"),
              testing::HasSubstr("other kernels"));
}

// Two pieces of work of 2 ms each.
double scored_if(sim::Task second, double second_start_ms) {
  sim::Activity activity{.modelled_ms = 4};
  activity.timeline.add({.task = sim::Task::kernel, .start_ms = 0, .end_ms = 2});
  activity.timeline.add(
      {.task = second, .start_ms = second_start_ms, .end_ms = second_start_ms + 2});
  return scored_ms(activity);
}

TEST(CallTime, ACopyHidesBehindAKernelOnlyWhileBothRun) {
  EXPECT_DOUBLE_EQ(scored_if(sim::Task::to_device, 0), 2);
  EXPECT_DOUBLE_EQ(scored_if(sim::Task::to_host, 1), 3);
  EXPECT_DOUBLE_EQ(scored_if(sim::Task::to_host, 2), 4);
}

TEST(CallTime, KernelsDoNotHideBehindEachOther) {
  EXPECT_DOUBLE_EQ(scored_if(sim::Task::kernel, 0), 4);
}

}  // namespace
}  // namespace gpulab::judge
