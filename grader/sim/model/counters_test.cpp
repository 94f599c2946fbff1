#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "chip/occupancy.h"
#include "sim/model/metrics.h"
#include "sim/model/testing/bench.h"

namespace gpulab::sim::testing {
namespace {

TEST(Counters, ACoalescedLoadTakesFourSectorsAndAStridedOneThirtyTwo) {
  const Counters adjacent = profile({"take_every_nth", {2}, {64}, 1}).counters;
  const Counters strided = profile({"take_every_nth", {2}, {64}, 32}).counters;

  EXPECT_EQ(adjacent.global_load_requests, 4);
  EXPECT_EQ(adjacent.global_load_sectors, 4 * 4);
  EXPECT_EQ(strided.global_load_requests, 4);
  EXPECT_EQ(strided.global_load_sectors, 4 * 32);
  EXPECT_EQ(metric(strided, "global_load_excess"), 8);
  EXPECT_EQ(metric(strided, "global_store_excess"), 1);
}

TEST(Counters, LoadsAreChargedToTheirOwnLine) {
  const KernelReport report = profile({"take_every_nth", {1}, {32}, 32});

  for (const LineReport& line : report.lines) {
    const bool loads = line.location.line == line_marked("strided load");
    EXPECT_EQ(line.counters.global_load_sectors, loads ? 32 : 0) << line.location.line;
  }
}

TEST(Counters, ConflictsFollowTheStridesCommonFactorWithThirtyTwo) {
  for (const auto& [stride, passes] :
       {std::pair{0, 1}, {1, 1}, {2, 2}, {12, 4}, {32, 32}, {33, 1}}) {
    const Counters counters = profile({"read_shared_every_nth", {1}, {32}, stride}).counters;

    EXPECT_EQ(counters.shared_load_wavefronts, passes) << stride;
    EXPECT_EQ(counters.shared_load_conflicts, passes - 1) << stride;
  }
}

TEST(Counters, AGuardThatSplitsAWarpShowsAsDivergenceAndIdleThreads) {
  const Counters counters = profile({"first_threads_only", {1}, {128}, 40}).counters;

  EXPECT_EQ(counters.branches, 4);
  EXPECT_EQ(counters.divergent_branches, 1);
  EXPECT_EQ(counters.idle_threads, 88);
  EXPECT_EQ(counters.multiply_adds, 40);
}

TEST(Counters, ATiledProductLoadsEachValueOnceForEachTile) {
  const Counters counters = profile_product("tiled", 64).counters;

  EXPECT_EQ(counters.multiply_adds, 64 * 64 * 64);
  EXPECT_EQ(counters.global_load_bytes, 8 * counters.multiply_adds / 16);
  EXPECT_EQ(counters.barriers, 16 * 8 * 4 * 2);
}

TEST(Counters, TensorCoresCountTheirWholeTiles) {
  const Counters counters = profile({"multiply_fragments", {1}, {64}, 3}).counters;

  EXPECT_EQ(counters.tensor_multiply_adds, 2 * 3 * 16 * 16 * 16);
  EXPECT_EQ(metric(counters, "tensor_share"), 1);
}

TEST(Counters, SpillsAreLocalMemoryAtEveryTurnOfTheirLoop) {
  constexpr int kTurns = 100;
  const auto words_a_turn = [](const char* kernel) {
    return profile({kernel, {1}, {32}, kTurns}).counters.local_bytes / (kTurns * 32 * 4);
  };

  EXPECT_EQ(words_a_turn("sums_in_registers"), 0);
  // At least half of the 64 sums have no register, and each of those is loaded and stored.
  EXPECT_GE(words_a_turn("sums_spilled"), 2 * 32);
  EXPECT_LE(words_a_turn("sums_spilled"), 2 * 64);
}

TEST(Counters, NeitherAQuadNorAnAsynchronousCopyIsANarrowLoad) {
  const Counters counters = profile({"load_three_ways", {1}, {32}}).counters;

  EXPECT_EQ(counters.global_load_bytes, 32 * (4 + 16 + 4));
  EXPECT_EQ(counters.narrow_load_bytes, 32 * 4);
}

TEST(Counters, ConstantMemoryServesOneAddressAtATime) {
  for (const int addresses : {1, 4, 32}) {
    const Counters counters = profile({"read_constants", {1}, {64}, addresses}).counters;

    EXPECT_EQ(counters.constant_load_bytes, 64 * 4);
    EXPECT_EQ(metric(counters, "constant_excess"), addresses);
  }
}

TEST(Counters, AtomicsConflictInASharedBankOrAtAGlobalAddress) {
  for (const int n : {1, 4, 32}) {
    const Counters counters = profile({"add_to_every_nth", {1}, {32}, n}).counters;

    EXPECT_EQ(counters.shared_atomic_requests, 1);
    EXPECT_EQ(counters.shared_atomic_conflicts, n - 1);
    EXPECT_EQ(counters.global_atomic_requests, 1);
    EXPECT_EQ(counters.global_atomic_conflicts, 32 - 32 / n);
  }
}

TEST(Counters, AStoreThatReleasesIsAFenceToo) {
  const Counters counters = profile({"vote_and_publish", {1}, {64}, 64}).counters;

  EXPECT_EQ(counters.fences, 2 * 2);
  EXPECT_EQ(counters.votes, 2);
}

TEST(Counters, IndexArithmeticIsIntegerWorkButNoWorkOnData) {
  const Counters copy = profile({"take_every_nth", {1}, {32}, 1}).counters;

  EXPECT_GE(copy.integer_operations, 32 * 3);
  EXPECT_EQ(copy.data_operations, 0);
  EXPECT_EQ(profile_product("tiled", 32).counters.data_operations, 32 * 32 * 32);
}

TEST(Counters, TheLongestWarpIsThatOfTheBusiestBlock) {
  const Counters alone = profile({"first_block_works", {1}, {32}, 1000}).counters;
  const Counters among_others = profile({"first_block_works", {8}, {64}, 1000}).counters;

  EXPECT_EQ(among_others.longest_warp_instructions, alone.warp_instructions);
}

TEST(Counters, AQueueSharesOutItsJobsButCannotDivideALongOne) {
  constexpr int kLongJob = 20'000;
  for (const char* kernel : {"warps_fetch_jobs", "blocks_fetch_jobs"}) {
    const KernelReport even = profile({kernel, {128}, {128}, 8});
    const KernelReport uneven = profile({kernel, {128}, {128}, kLongJob});

    EXPECT_NEAR(even.counters.longest_warp_instructions, even.counters.warp_instructions / 512., 1)
        << kernel;
    EXPECT_GT(uneven.counters.longest_warp_instructions, 2 * kLongJob) << kernel;
    EXPECT_GT(uneven.time.working_ms(), 5 * even.time.working_ms()) << kernel;
  }
}

TEST(Counters, FollowCallsIntoOtherFunctions) {
  EXPECT_EQ(profile({"sum_through_calls", {1}, {32}, 10}).counters.global_load_requests, 10);
}

TEST(Counters, BlocksThatDrawTheirWorkFromACounterAreEvenlyLoaded) {
  EXPECT_EQ(metric(profile({"draw_rows", {8}, {32}, 100}).counters, "block_imbalance"), 1);
}

TEST(Counters, AddUpOverLaunchesLineByLine) {
  const KernelReport one = profile({"take_every_nth", {1}, {32}, 32});
  KernelReport sum;
  sum.add(one);
  sum.add(one);

  EXPECT_EQ(sum.counters.launches, 2);
  EXPECT_EQ(sum.counters.global_load_sectors, 64);
  EXPECT_EQ(sum.lines.size(), one.lines.size());
  EXPECT_EQ(sum.time.ms, 2 * one.time.ms);
}

TEST(Merging, AlignedNeighboursBecomeOneWideLoad) {
  const Counters aligned = profile_product("tiled", 16).counters;
  const Counters unaligned = profile_product("tiled_off_alignment", 16).counters;

  EXPECT_EQ(aligned.shared_load_requests, 8 * (4 + 16));
  EXPECT_EQ(aligned.shared_load_wavefronts, 8 * (4 * 2 + 16));
  EXPECT_EQ(unaligned.shared_load_requests, 8 * (16 + 16));
  EXPECT_EQ(aligned.shared_load_bytes, unaligned.shared_load_bytes);
}

TEST(Merging, SpansTheTurnsOfALoopThatPtxasUnrolls) {
  const Counters counters = profile({"merged_after_unrolling", {1}, {32}}).counters;

  EXPECT_EQ(counters.shared_load_requests, 4);
  EXPECT_EQ(counters.shared_load_bytes, 32 * 16 * 4);
}

TEST(Merging, IsNotAssumedWithoutMachineCode) {
  const KernelReport report = profile({"tiled", {1}, {16, 16}, 16, 256, Coverage::full, ""});

  EXPECT_EQ(report.counters.shared_load_requests, 8 * (16 + 16));
  EXPECT_GT(report.time.ms, profile_product("tiled", 16).time.ms);
}

TEST(Occupancy, NamesWhatRunsOutFirst) {
  const auto limit = [](const BlockNeeds& needs) {
    const Occupancy occupancy = occupancy_of(needs);
    return std::pair(occupancy.blocks_per_sm, occupancy.limited_by);
  };

  EXPECT_THAT(limit({1024, 24}), ::testing::Pair(2, "threads"));
  EXPECT_THAT(limit({32, 24}), ::testing::Pair(32, "blocks"));
  EXPECT_THAT(limit({256, 111}), ::testing::Pair(2, "registers"));
  EXPECT_THAT(limit({128, 32, 48 << 10}), ::testing::Pair(4, "shared memory"));
  EXPECT_THAT(limit({1024, 65}), ::testing::Pair(0, "registers"));
}

}  // namespace
}  // namespace gpulab::sim::testing
