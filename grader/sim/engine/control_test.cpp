#include "sim/engine/testing/kernel_test.h"

namespace gpulab::sim::testing {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class ControlFlow : public OnEachVectorUnit {
 protected:
  static Outcome run(const std::string& kernel, const Shape& shape = threads(32),
                     const LaunchOptions& options = {}) {
    return run_kernel("control", kernel, shape, options);
  }
};
INSTANTIATE_TEST_SUITE_P(Units, ControlFlow, OnEachVectorUnit::units());

TEST_P(ControlFlow, LetsEachLaneLoopAsLongAsItNeeds) {
  const Outcome outcome = run("collatz", threads(27, 4));
  EXPECT_EQ(outcome.out[0], 0);
  EXPECT_EQ(outcome.out[26], 111);
  EXPECT_EQ(outcome.out[96], 118);
}

TEST_P(ControlFlow, BringsLanesTogetherAfterALoop) {
  std::vector<int> masks = run("meets_after_divergence").out;
  masks.resize(32);
  EXPECT_THAT(masks, Each(-1));
}

TEST_P(ControlFlow, RecursesToADifferentDepthInEachLane) {
  const Outcome outcome = run("recurses");
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_EQ(outcome.out[7], 13);
  EXPECT_EQ(outcome.out[21], 55);
}

TEST_P(ControlFlow, CallsThroughAPointerWithALocalsAddress) {
  const Outcome outcome = run("calls_through_pointer");
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_EQ(outcome.out[6], 12);
  EXPECT_EQ(outcome.out[7], -7);
}

TEST_P(ControlFlow, ReportsThreadsThatGoRoundABarrier) {
  EXPECT_THAT(run("barrier_under_guard", threads(64)).findings,
              IsError(Kind::barrier, {"__syncthreads", "out[threadIdx.x] = 1"}));
}

TEST_P(ControlFlow, BlamesOnlyTheFirstBarrierThatThreadsMiss) {
  EXPECT_THAT(run("barrier_in_a_fold", threads(64)).findings,
              IsError(Kind::barrier, {"// guarded"}));
}

TEST_P(ControlFlow, SynchronisesAGroupOfSeveralWarps) {
  const Outcome outcome = run("sums_across_two_warps", threads(128, 2));
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_EQ(outcome.out[128], 63 * 64 / 2);
  EXPECT_EQ(outcome.out[255], 64 * (64 + 127) / 2);
}

TEST_P(ControlFlow, OnlyWarnsOfIdleThreadsThatReturnBeforeABarrier) {
  EXPECT_THAT(run("returns_before_barrier", threads(64)).findings,
              IsWarning(Kind::barrier, {"__syncthreads"}));
}

TEST_P(ControlFlow, ShufflesAcrossAWarp) {
  const Outcome outcome = run("shuffles_a_sum", threads(64));
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_EQ(outcome.out[1], 32 * (32 + 63) / 2);
}

TEST_P(ControlFlow, ReportsAShuffleFromALaneThatIsNotThere) {
  EXPECT_THAT(run("shuffles_a_sum", threads(40)).findings, IsError(Kind::barrier, {"__shfl_down"}));
}

TEST_P(ControlFlow, ReportsAMaskThatLeavesOutItsCaller) {
  EXPECT_THAT(run("mask_leaves_out_caller").findings, IsError(Kind::barrier, {"0xffff"}));
}

TEST_P(ControlFlow, PrintsInThreadOrder) {
  EXPECT_EQ(run("prints", threads(2)).result.output,
            "0:  1.50 text 10000000000\n1:  1.50 text 10000000000\n");
}

TEST_P(ControlFlow, StopsAtAFailedAssertion) {
  EXPECT_EQ(run("asserts", threads(5)).result.stop, Stop::none);
  const Outcome outcome = run("asserts", threads(6));
  EXPECT_EQ(outcome.result.stop, Stop::assertion);
  EXPECT_THAT(outcome.result.errors, HasSubstr("in[threadIdx.x] < 5"));
}

TEST_P(ControlFlow, ReportsALockThatIsNeverReleased) {
  const Outcome outcome = run("never_released", threads(1));
  EXPECT_EQ(outcome.result.stop, Stop::deadlock);
  EXPECT_THAT(outcome.findings, IsError(Kind::hang, {"atomicCAS"}));
}

TEST_P(ControlFlow, ProvesALoopEndlessOnceItsCounterStandsStill) {
  const Outcome outcome = run("halves_for_ever", threads(32));
  EXPECT_EQ(outcome.result.stop, Stop::endless);
  EXPECT_THAT(outcome.findings, IsError(Kind::hang, {"half /= 2"}));
}

TEST_P(ControlFlow, LetsLongLoopsFinish) {
  for (const char* name :
       {"counts_in_the_upper_word", "counts_in_memory", "counts_in_a_rare_branch"}) {
    const Outcome outcome = run(name, threads(1));
    EXPECT_THAT(outcome.findings, IsEmpty()) << name;
    EXPECT_GT(outcome.result.profile.warp_instructions, 1 << 23) << name;
  }
}

TEST_P(ControlFlow, StopsAtTheBudget) {
  const Outcome outcome = run("counts_for_long", threads(32), {.budget = 10000});
  EXPECT_EQ(outcome.result.stop, Stop::budget);
  EXPECT_LT(outcome.result.profile.warp_instructions, 10200);
}

TEST_P(ControlFlow, SharesJobsFromACounterAmongAllBlocks) {
  const Outcome outcome = run("draws_jobs", threads(64, 16));
  const Profile& profile = outcome.result.profile;
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_LT(profile.busiest_block_instructions * 16, profile.warp_instructions * 5 / 4);
}

TEST_P(ControlFlow, RefusesOnlyAnInstructionThatIsReached) {
  EXPECT_THAT(run("lacks_instruction", threads(40)).findings, IsEmpty());
  EXPECT_THAT([] { run("lacks_instruction", threads(41)); },
              ::testing::ThrowsMessage<Unsupported>(HasSubstr("`pmevent`")));
}

TEST_P(ControlFlow, NeedsAWaitAfterAnAsynchronousCopy) {
  const Outcome right = run("copies_and_waits", threads(64));
  EXPECT_THAT(right.findings, IsEmpty());
  EXPECT_EQ(right.out[0], 63);
  EXPECT_THAT(run("copies_without_waiting", threads(64)).findings,
              IsError(Kind::race, {"cp.async.ca", "tile[63 -"}));
}

TEST_P(ControlFlow, OrdersABlockByItsPipeline) {
  const Outcome right = run("pipeline", threads(64, 3));
  EXPECT_THAT(right.findings, IsEmpty());
  EXPECT_EQ(right.out[959], 256);
  EXPECT_THAT(run("pipeline_without_waiting", threads(64)).findings,
              IsError(Kind::race, {"[63 - threadIdx.x]"}));
}

}  // namespace
}  // namespace gpulab::sim::testing
