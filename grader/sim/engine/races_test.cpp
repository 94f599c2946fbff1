#include "sim/engine/testing/kernel_test.h"

namespace gpulab::sim::testing {
namespace {

using ::testing::IsEmpty;

class RaceCheck : public OnEachVectorUnit {
 protected:
  static Outcome run(const std::string& kernel, const Shape& shape) {
    return run_kernel("races", kernel, shape);
  }
};
INSTANTIATE_TEST_SUITE_P(Units, RaceCheck, OnEachVectorUnit::units());

TEST_P(RaceCheck, AcceptsTilesBetweenTwoBarriers) {
  const Outcome outcome = run("tiles", threads(64, 3));
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_EQ(outcome.out[191], 255 * 256 / 2);
}

TEST_P(RaceCheck, ReportsEitherMissingBarrierOnceWithBothLines) {
  for (const char* kernel : {"tiles_without_first_barrier", "tiles_without_second_barrier"}) {
    EXPECT_THAT(run(kernel, threads(64, 3)).findings,
                IsError(Kind::race, {"tile[threadIdx.x] =", "sum += tile[k]"}))
        << kernel;
  }
}

TEST_P(RaceCheck, TakesAnUnsetReadOnARacingLineForASymptom) {
  EXPECT_THAT(run("broadcast_without_barrier", threads(64)).findings,
              IsError(Kind::race, {"first = in[100]", "= first"}));
}

TEST_P(RaceCheck, DoesNotTrustAWarpToRunInLockstep) {
  EXPECT_THAT(run("warp_sum_in_lockstep", threads(64)).findings,
              IsError(Kind::race, {"sums[t] +="}));
  const Outcome synced = run("warp_sum", threads(64));
  EXPECT_THAT(synced.findings, IsEmpty());
  EXPECT_EQ(synced.out[0], 63 * 64 / 2);
}

TEST_P(RaceCheck, WarnsThatAMatchDoesNotPassOnAStore) {
  EXPECT_THAT(run("ranks", threads(64, 2)).findings, IsEmpty());
  EXPECT_THAT(run("ranks_with_only_a_match_between", threads(64, 2)).findings,
              IsWarning(Kind::race, {"= own[digit]", "own[digit] ="}));
}

TEST_P(RaceCheck, NeedsABarrierBetweenAScansReadsAndWrites) {
  for (const unsigned count : {32, 128}) {
    EXPECT_THAT(run("scan_in_place", threads(count)).findings,
                IsError(Kind::race, {"partial[t - back]", "partial[t] += earlier"}));
    const Outcome right = run("scan_in_two_steps", threads(count));
    EXPECT_THAT(right.findings, IsEmpty());
    EXPECT_EQ(right.out[count - 1], (count - 1) * count / 2);
  }
}

TEST_P(RaceCheck, ReportsAPlainTotalWithinAWarpAndAcrossBlocks) {
  EXPECT_THAT(run("plain_total", threads(2)).findings, IsError(Kind::race, {"in[0] +="}));
  EXPECT_THAT(run("plain_total", threads(1, 2)).findings, IsError(Kind::race, {"in[0] +="}));
}

TEST_P(RaceCheck, AcceptsAnAtomicTotal) {
  const Outcome outcome = run("atomic_total", threads(50, 2));
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_EQ(outcome.in[0], 5050);
}

TEST_P(RaceCheck, OnlyWarnsOfWritersThatAgree) {
  EXPECT_THAT(run("same_value", threads(64, 2)).findings,
              IsWarning(Kind::race, {"out[5] = in[7]"}));
}

TEST_P(RaceCheck, AcceptsWritersOfOneConstant) {
  EXPECT_THAT(run("same_flag", threads(64, 2)).findings, IsEmpty());
  EXPECT_THAT(
      run_kernel("races", "same_flag_in_bytes", threads(32), {.may_speculate = false}).findings,
      IsEmpty());
}

TEST_P(RaceCheck, ReportsAMissingBarrierWhateverTheData) {
  EXPECT_THAT(run("equal_tiles_without_second_barrier", threads(64)).findings,
              IsError(Kind::race, {">= 0", "sum += tile[63"}));
}

TEST_P(RaceCheck, ReportsABlockThatOverwritesWhatAnEarlierOneRead) {
  EXPECT_THAT(run("shift_in_place", threads(32, 2)).findings, IsError(Kind::race, {"+ 32]"}));
}

TEST_P(RaceCheck, TellsStridedLanesApart) {
  EXPECT_THAT(run("column_each", threads(64)).findings, IsEmpty());
  EXPECT_THAT(run("overlapping_columns", threads(32)).findings, IsError(Kind::race, {"+ row] ="}));
}

TEST_P(RaceCheck, TellsTheBytesOfAWordApart) {
  EXPECT_THAT(run("byte_each", threads(33, 3)).findings, IsEmpty());
  EXPECT_THAT(run("byte_for_two", threads(32)).findings, IsError(Kind::race, {"/ 2] ="}));
}

TEST_P(RaceCheck, NeedsBarriersAroundAHistogramsAtomics) {
  const Outcome right = run("counts", threads(64, 2));
  EXPECT_THAT(right.findings, IsEmpty());
  EXPECT_EQ(right.out[64], 32);
  EXPECT_THAT(run("counts_before_zeros", threads(64)).findings,
              IsError(Kind::race, {"bins[threadIdx.x] = 0", "atomicAdd"}));
  EXPECT_THAT(run("counts_read_early", threads(64)).findings,
              IsError(Kind::race, {"= bins[threadIdx.x]", "atomicAdd"}));
}

TEST_P(RaceCheck, KnowsThatABarrierDoesNotReachOtherBlocks) {
  EXPECT_THAT(run("zeroed_by_first_block", threads(64)).findings, IsEmpty());
  EXPECT_THAT(run("zeroed_by_first_block", threads(64, 2)).findings,
              IsError(Kind::race, {"in[1] = 0", "atomicAdd"}));
}

TEST_P(RaceCheck, AcceptsALockThatLanesAndBlocksContendFor) {
  const Outcome outcome = run("lock", threads(40, 3));
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_EQ(outcome.in[1], 1 + 120);
}

TEST_P(RaceCheck, ReportsALockWithoutFences) {
  EXPECT_THAT(run("lock_without_fences", threads(1, 3)).findings,
              IsError(Kind::race, {"in[1] +="}));
}

TEST_P(RaceCheck, AcceptsResultsPublishedByAFence) {
  const Outcome outcome = run("last_block_sums", threads(64, 5));
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_EQ(outcome.in[1], 1 + 320);
}

TEST_P(RaceCheck, LetsABlockWaitForALaterOne) {
  const Outcome outcome = run("waits_for_later_block", threads(1, 2));
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_EQ(outcome.out[0], 7);
}

TEST_P(RaceCheck, AcceptsTheFirstReadOfACompareAndSwapLoop) {
  const Outcome outcome = run("maximum_by_swaps", threads(64, 2));
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_EQ(outcome.in[0], 127);
}

TEST_P(RaceCheck, IgnoresALoadWhoseValueIsThrownAway) {
  EXPECT_THAT(run("hoisted_load", threads(64)).findings, IsEmpty());
}

TEST_P(RaceCheck, LeavesAConditionAloneWhileItWatchesTheLoadBehindIt) {
  const Outcome outcome = run("load_behind_a_condition", threads(64, 3));
  for (int i = 0; i < 192; ++i) ASSERT_EQ(outcome.out[i], i % 64 > 0 && i % 64 < 40 ? 7 : 900) << i;
}

}  // namespace
}  // namespace gpulab::sim::testing
