// How well the times match an H100's is for benchmarks/kernels to say. These hold the model to what
// follows from the chip's constants.
#include <gtest/gtest.h>

#include <set>

#include "chip/chip.h"
#include "sim/model/sampling.h"
#include "sim/model/testing/bench.h"
#include "sim/model/transfers.h"

namespace gpulab::sim::testing {
namespace {

constexpr unsigned kSms = 132;

ModelledTime estimate(Trial trial) {
  trial.coverage = Coverage::estimate;
  return profile(trial).time;
}

double cycles_of(const ModelledTime& time) {
  return (time.ms - chip().launch_ms) * chip().cycles_per_ms;
}

TEST(Time, ATinyKernelCostsItsLaunch) {
  const ModelledTime time = profile({"take_every_nth", {1}, {32}}).time;

  EXPECT_EQ(time.bottleneck(), "launch");
  EXPECT_NEAR(time.ms / chip().launch_ms, 1, 0.1);
}

TEST(Time, ALargeCopyRunsNearTheRateOfDram) {
  constexpr unsigned kFloats = 1 << 23;
  const ModelledTime time = estimate({"take_every_nth", {kFloats / 256}, {256}, 1, kFloats});

  EXPECT_EQ(time.bottleneck(), "DRAM");
  EXPECT_NEAR(cycles_of(time) / (8 * kFloats / chip().dram_read_bytes), 1.25, 0.25);
}

TEST(Time, DoublesAreBoundByTheirPipe) {
  const ModelledTime floats = estimate({"iterate_floats", {8 * kSms}, {256}, 2000});
  const ModelledTime doubles = estimate({"iterate_doubles", {8 * kSms}, {256}, 2000});

  EXPECT_EQ(floats.bottleneck(), "FP32 pipe");
  EXPECT_EQ(doubles.bottleneck(), "FP64 pipe");
  EXPECT_NEAR(cycles_of(doubles) / (64 * 4 * 2000 * chip().fp64_cycles), 1.1, 0.1);
}

TEST(Time, FragmentsAreBoundByTheTensorCores) {
  const ModelledTime time = estimate({"multiply_fragments", {1}, {1024}, 500});

  EXPECT_EQ(time.bottleneck(), "tensor cores");
  EXPECT_NEAR(cycles_of(time) / (32 * 2 * 500 * chip().tensor_fp16_cycles), 1.1, 0.1);
}

TEST(Time, BlocksThatHandOnOnlyAfterTheirOwnWaitTakeTurns) {
  constexpr unsigned kBlocks = 500;
  const ModelledTime chain = profile({"wait_in_turn", {kBlocks}, {1}, 0}).time;
  const ModelledTime look_back = profile({"wait_in_turn", {kBlocks}, {1}, 1}).time;

  EXPECT_EQ(chain.bottleneck(), "blocks that wait for each other");
  EXPECT_GT(cycles_of(chain), kBlocks * chip().l2_latency);
  EXPECT_LT(cycles_of(look_back), cycles_of(chain) / 20);
}

TEST(Time, JobsFromAQueueTakeTurnsAsBlocksDo) {
  const auto waiting_ms = [](int publishes_first) {
    return profile({"wait_in_turn_for_each_job", {16}, {1}, publishes_first})
        .time.limit_ms("blocks that wait for each other");
  };

  EXPECT_GT(waiting_ms(0) * chip().cycles_per_ms, 63 * chip().l2_latency);
  EXPECT_EQ(waiting_ms(1), 0);
}

TEST(Time, UnderABudgetALargeLaunchRunsWholeIfItFits) {
  constexpr unsigned kFloats = 1 << 22;
  Trial trial{"take_every_nth", {kFloats / 256 + 1}, {256}, 1, kFloats + 256, Coverage::estimate};
  trial.options = {.budget = 60'000'000, .stops_soon_after_error = true};
  EXPECT_FALSE(profile(trial).ran_in_part);

  trial.options.budget = 1'000'000;
  EXPECT_TRUE(profile(trial).ran_in_part);
}

TEST(Time, ALoneWarpWaitsForEachResult) {
  const ModelledTime time = profile({"first_block_works", {1}, {32}, 10'000}).time;

  EXPECT_EQ(time.bottleneck(), "latency");
  EXPECT_NEAR(cycles_of(time) / (10'000 * chip().alu_latency), 1.25, 0.25);
}

TEST(Time, OneBusyBlockHoldsUpItsLaunch) {
  const ModelledTime alone = profile({"first_block_works", {1}, {32}, 10'000}).time;
  const ModelledTime among_idle = profile({"first_block_works", {100}, {32}, 10'000}).time;

  EXPECT_GT(among_idle.ms, 0.9 * alone.ms);
}

TEST(Time, OneBlockMoreThanTheChipHasSmsDoublesIt) {
  const double even = cycles_of(estimate({"iterate_doubles", {kSms}, {1024}, 2000, 1 << 18}));
  const double over = cycles_of(estimate({"iterate_doubles", {kSms + 1}, {1024}, 2000, 1 << 18}));

  EXPECT_NEAR(over / even, 2, 0.1);
}

TEST(Time, AtomicsOnOneAddressTakeTurns) {
  const ModelledTime one = profile({"add_to_n_totals", {256}, {256}, 1}).time;
  const ModelledTime many = profile({"add_to_n_totals", {256}, {256}, 1 << 16}).time;

  EXPECT_EQ(one.bottleneck(), "atomics");
  EXPECT_NEAR(cycles_of(one) / (256 * 256 * chip().atomic_clash_cycles), 1, 0.1);
  EXPECT_LT(many.ms, one.ms / 10);
}

TEST(Time, IntegersOnOneAddressTakeShorterTurnsThanFloats) {
  const double floats = profile({"add_to_n_totals", {256}, {256}, 1}).time.limit_ms("atomics");
  const double integers = profile({"count_scattered", {256}, {256}, 1}).time.limit_ms("atomics");

  EXPECT_LT(integers, 0.6 * floats);
}

TEST(Time, OnlyAnAddressThatPtxasKnowsToBeCommonTakesAWarpsAtomicsAtOnce) {
  const auto cycles = [](const char* kernel) {
    return profile({kernel, {16}, {256}, 1}).time.limit_ms("atomics") * chip().cycles_per_ms;
  };

  EXPECT_NEAR(cycles("count_scattered"), 16 * 256 * chip().integer_clash_cycles, 1);
  EXPECT_NEAR(cycles("count_in_one_place"), 16 * 8 * chip().integer_clash_cycles, 1);
}

TEST(Time, TheConstantCacheServesAddressesInTurnAndALargeTableMoreSlowly) {
  const auto cycles_for_each_lane = [](int step) {
    const ModelledTime time = profile({"look_up_every_nth", {1}, {32}, step}).time;
    return time.limit_ms("constant cache") * chip().cycles_per_ms / (32 * 32);
  };

  EXPECT_NEAR(cycles_for_each_lane(1), chip().constant_address_cycles, 0.1);
  EXPECT_GT(cycles_for_each_lane(31), chip().constant_miss_cycles);
}

// An H200 takes 28 and 369 cycles for a lone match, and 2 and 64 for each on a busy SM.
TEST(Time, AMatchTakesATurnForEachDifferentValue) {
  const auto cycles_each = [](unsigned warps, int values) {
    const ModelledTime time = profile({"match_n_values", {1}, {32 * warps}, values}).time;
    return time.working_ms() * chip().cycles_per_ms / (256 * warps);
  };

  EXPECT_NEAR(cycles_each(1, 1), 28, 4);
  EXPECT_NEAR(cycles_each(1, 32), 369, 40);
  EXPECT_NEAR(cycles_each(32, 1), 2, 0.7);
  EXPECT_NEAR(cycles_each(32, 32), 64, 10);
}

TEST(Time, StoresToALocalArrayGoOnToL2) {
  constexpr int kStores = 100;
  const ModelledTime time = profile({"index_an_array_of_its_own", {1}, {32}, kStores}).time;

  EXPECT_GT(time.limit_ms("L2") * chip().cycles_per_ms, kStores * 32 * 32 / chip().sm_write_bytes);
}

TEST(Time, AtomicsOfSeveralInstructionsTakeTurnsOnlyInOneSliceOfL2) {
  const auto ms_if_apart_by = [](int words) {
    return profile({"count_in_four_places", {64}, {256}, words}).time.limit_ms("atomics");
  };

  EXPECT_NEAR(ms_if_apart_by(2) / ms_if_apart_by(256), 4, 0.01);
}

TEST(Time, AtomicsThatSeldomMeetDoNotTakeTurns) {
  const ModelledTime time = profile({"count_scattered", {4096}, {32}, 1 << 20, 1 << 20}).time;

  EXPECT_LT(time.limit_ms("atomics"), time.limit_ms("L2"));
}

TEST(Time, SharedMemoryCountsAWarpsLanesAtOnce) {
  const auto passes = [](const char* kernel) {
    return profile({kernel, {kSms}, {1024}, 2}).time.limit_ms("L1 and shared memory");
  };

  EXPECT_GT(passes("add_n_in_shared"), 4 * passes("count_in_shared"));
}

TEST(Time, OneLongThreadHoldsUpItsLaunchTheMoreTheLaterItStarts) {
  constexpr int kHops = 100;
  const auto cycles = [](const char* kernel) {
    return cycles_of(profile({kernel, {64 * kSms}, {32}, kHops, 1 << 19}).time);
  };
  const double early = cycles("first_thread_lags");

  EXPECT_NEAR(early / (kHops * chip().l2_latency), 1.25, 0.25);
  EXPECT_GT(cycles("last_thread_lags"), early + 16 * chip().block_start_cycles);
}

TEST(Time, ASmallTableStaysInL1FromBlockToBlock) {
  const auto l2_ms = [](int words) {
    return estimate({"look_up", {1 << 15}, {256}, words, 1 << 23}).limit_ms("L2");
  };

  EXPECT_LT(l2_ms(1 << 14), l2_ms(1 << 22) / 3);
}

TEST(Time, IsCalledAGuessIfTheMachineCodeCannotBeRead) {
  EXPECT_FALSE(profile({"take_every_nth", {1}, {32}}).time.is_guess);
  EXPECT_TRUE(profile({.kernel = "take_every_nth", .cubin = "not machine code"}).time.is_guess);
}

TEST(Time, PinnedCopiesBeatPageableOnesAndPrefetchesBeatFaults) {
  constexpr std::uint64_t kBytes = 16 << 20;

  EXPECT_LT(transfer_ms(Transfer::pinned_to_device, kBytes),
            transfer_ms(Transfer::pageable_to_device, kBytes));
  EXPECT_LT(transfer_ms(Transfer::prefetch, kBytes), transfer_ms(Transfer::fault, kBytes));
}

TEST(Estimate, AgreesWithTheWholeRunAndSaysThatItIsOne) {
  const KernelReport whole = profile_product("tiled", 384);
  const KernelReport sampled = profile_product("tiled", 384, Coverage::estimate);

  EXPECT_FALSE(whole.is_estimate);
  EXPECT_TRUE(sampled.is_estimate);
  EXPECT_EQ(sampled.counters.global_load_sectors, whole.counters.global_load_sectors);
  EXPECT_NEAR(sampled.time.ms / whole.time.ms, 1, 0.01);
}

// Managed memory migrates by this.
TEST(Estimate, SaysWhichAllocationsTheLaunchUses) {
  const ProfiledLaunch sampled =
      run_trial({"tiled", {24, 24}, {16, 16}, 384, 384 * 384, Coverage::estimate});

  EXPECT_TRUE(sampled.report.is_estimate);
  EXPECT_EQ(sampled.result.uses.size(), 2);
}

TEST(Estimate, RunsASmallLaunchWhole) {
  EXPECT_FALSE(profile_product("tiled", 32, Coverage::estimate).is_estimate);
}

TEST(Estimate, SamplesManyRowsAndColumnsOfAGrid) {
  std::set<std::uint64_t> rows, columns;
  for (const std::uint64_t block : model::spread_blocks({64, 64}, 16)) {
    rows.insert(block / 64);
    columns.insert(block % 64);
  }

  EXPECT_EQ(rows.size(), 16);
  EXPECT_EQ(columns.size(), 16);
}

}  // namespace
}  // namespace gpulab::sim::testing
