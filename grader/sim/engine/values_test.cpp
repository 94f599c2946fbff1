#include "sim/engine/testing/kernel_test.h"

namespace gpulab::sim::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

class ValueCheck : public OnEachVectorUnit {
 protected:
  static Outcome run(const std::string& kernel, const Shape& shape = threads(32)) {
    return run_kernel("values", kernel, shape);
  }
};
INSTANTIATE_TEST_SUITE_P(Units, ValueCheck, OnEachVectorUnit::units());

TEST_P(ValueCheck, ReportsAnUnsetValueInAResultABranchOrAnAddress) {
  EXPECT_THAT(run("adds_into_unset").findings, IsError(Kind::uninitialized, {"+="}));
  EXPECT_THAT(run("branches_on_unset").findings, IsError(Kind::uninitialized, {"> 0"}));
  EXPECT_THAT(run("indexes_by_unset").findings, IsError(Kind::uninitialized, {"% 2]"}));
}

TEST_P(ValueCheck, IgnoresAnUnsetValueThatIsThrownAway) {
  EXPECT_THAT(run("discards_unset").findings, IsEmpty());
}

TEST_P(ValueCheck, MindsABranchThatOnlyChoosesAValueIfThatIsKept) {
  EXPECT_THAT(run("discards_choice").findings, IsEmpty());
  EXPECT_THAT(run("keeps_choice").findings, IsError(Kind::uninitialized, {"? in : out"}));
}

TEST_P(ValueCheck, LetsALaneTakeItsOwnUnsetTermOutOfAScan) {
  EXPECT_THAT(run("sums_before_unset").findings, IsEmpty());
  EXPECT_THAT(run("sums_over_unset").findings, IsError(Kind::uninitialized, {"const int own"}));
}

TEST_P(ValueCheck, IgnoresATilesPadding) {
  const Outcome outcome = run("padded_tile", threads(64));
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_EQ(outcome.out[8], 92);
}

TEST_P(ValueCheck, TakesUnsetTimesZeroAsUnset) {
  EXPECT_THAT(run("unset_times_zero", threads(64)).findings,
              IsError(Kind::uninitialized, {"sum += tile[y][k]"}));
}

TEST_P(ValueCheck, FollowsEachSumOfAPatchInRegisters) {
  // Thread t has the factors t + i + step and t + j.
  const auto due = [](int t, int columns) {
    return (16 * t + 64) * (columns * t + columns * (columns - 1) / 2);
  };
  EXPECT_EQ(run("whole_patch").out[5], due(5, 8));
  const Outcome split = run("patch_in_odd_lanes");
  EXPECT_EQ(split.out[4], 904);
  EXPECT_EQ(split.out[5], due(5, 8));
  const Outcome beside = run("patch_beside_unset");
  EXPECT_THAT(beside.findings, IsEmpty());
  EXPECT_EQ(beside.out[5], due(5, 7));
  EXPECT_THAT(run("patch_with_unset").findings, IsError(Kind::uninitialized, {"? last : in"}));
}

TEST_P(ValueCheck, GivesEachBlockFreshSharedMemory) {
  EXPECT_THAT(run("shared_from_last_block", threads(32, 2)).findings,
              IsError(Kind::uninitialized, {"= kept["}));
}

TEST_P(ValueCheck, KeepsALocalArrayForEachThread) {
  const Outcome outcome = run("local_array", threads(40, 2));
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_EQ(outcome.out[79], 70);
  EXPECT_THAT(run("unset_local_array").findings, IsError(Kind::uninitialized, {"array[picked]"}));
  EXPECT_THAT(run("past_local_array").findings, IsError(Kind::out_of_bounds, {"array[picked]"}));
}

TEST_P(ValueCheck, GivesEachLocalArrayItsOwnBounds) {
  EXPECT_EQ(run("two_local_arrays").out[31], 1321);
  const Outcome outcome = run("into_next_local_array");
  ASSERT_THAT(outcome.findings, IsError(Kind::out_of_bounds, {"first[i] ="}));
  EXPECT_THAT(outcome.findings[0].message, HasSubstr("there are only 4"));
}

TEST_P(ValueCheck, NamesTheElementAndThreadOfAnOverrun) {
  const Outcome outcome = run("writes_past_end");
  ASSERT_THAT(outcome.findings, IsError(Kind::out_of_bounds, {"+ 993]"}));
  EXPECT_THAT(outcome.findings[0].message, HasSubstr("element 1024 of"));
  EXPECT_EQ(outcome.findings[0].locations[0].label, "thread 31 writes here");
  EXPECT_EQ(outcome.result.stop, Stop::none);
}

TEST_P(ValueCheck, ReportsAReadBeforeTheStart) {
  EXPECT_THAT(run("reads_before_start").findings, IsError(Kind::out_of_bounds, {"- 1]"}));
}

TEST_P(ValueCheck, FaultsWhereTheChipWould) {
  EXPECT_EQ(run("reads_far_away", threads(1)).result.stop, Stop::illegal_address);
  const Outcome misaligned = run("misaligned_quad", threads(1));
  EXPECT_THAT(misaligned.findings, IsError(Kind::misaligned, {"in + 1"}));
  EXPECT_EQ(misaligned.result.stop, Stop::misaligned_address);
}

TEST_P(ValueCheck, GivesEachSharedArrayItsOwnBounds) {
  const Outcome outcome = run("into_next_tile");
  ASSERT_THAT(outcome.findings, IsError(Kind::out_of_bounds, {"row[1]"}));
  EXPECT_THAT(outcome.findings[0].message, HasSubstr("element 32 of `left`"));
}

TEST_P(ValueCheck, BoundsDynamicSharedMemoryByTheLaunch) {
  EXPECT_THAT(run("dynamic_shared", {{1}, {32}, 128}).findings, IsEmpty());
  EXPECT_THAT(run("dynamic_shared", {{1}, {32}, 32}).findings,
              IsError(Kind::out_of_bounds, {"slots[threadIdx.x] ="}));
}

TEST_P(ValueCheck, BoundsConstantMemory) {
  EXPECT_EQ(run("past_constant", threads(4)).out[3], 4);
  EXPECT_THAT(run("past_constant", threads(5)).findings,
              IsError(Kind::out_of_bounds, {"kWeights["}));
}

TEST_P(ValueCheck, ChecksAddressesThatFollowNoPattern) {
  const Outcome outcome = run("scatters", threads(256, 4));
  EXPECT_THAT(outcome.findings, IsEmpty());
  for (int i = 0; i < 1024; ++i) ASSERT_EQ(outcome.out[i * 37 % 1024], i * 101 % 1024) << i;
  EXPECT_THAT(run("scatters_past_end", threads(256, 4)).findings,
              IsError(Kind::out_of_bounds, {"% 1025"}));
}

// Block 1 is traced, so it takes apart the loads that block 0 made together.
TEST_P(ValueCheck, CountsEveryRequestWhetherOrNotItsShapeRepeats) {
  struct Counter : Observer {
    void tally(const WarpAccess& access, std::uint64_t times) override {
      if (access.kind == AccessKind::load) loads += times;
    }
    bool traces(std::uint64_t block) override { return block == 1; }
    std::uint64_t loads = 0;
  } counter;

  const Outcome outcome =
      run_kernel("values", "sums_scattered_pairs", threads(32, 3), {.observers = {&counter}});

  EXPECT_EQ(counter.loads, 3 * 300 * 2);
  EXPECT_EQ(std::count(outcome.out.begin(), outcome.out.end(), 300), 96);
}

}  // namespace
}  // namespace gpulab::sim::testing
