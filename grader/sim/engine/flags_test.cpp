#include "sim/engine/testing/kernel_test.h"

namespace gpulab::sim::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

Outcome run_flags(const std::string& kernel, const Shape& shape,
                  const LaunchOptions& options = {}) {
  return run_kernel("flags", kernel, shape, options);
}

TEST(Volatile, DoesNotMakeAnUpdateAtomic) {
  EXPECT_THAT(run_flags("volatile_total", threads(1, 2)).findings, IsError(Kind::race, {"+= 1"}));
  EXPECT_THAT(run_flags("volatile_maximum", threads(1, 3)).findings,
              IsError(Kind::race, {"*largest ="}));
}

TEST(Volatile, DoesNotMakeAFlagOfALoopsBound) {
  EXPECT_THAT(run_flags("volatile_bound_of_a_loop", threads(32)).findings,
              IsError(Kind::race, {"length = in[9]", "= length"}));
}

TEST(Volatile, MakesAFlagOfAWordThatIsPolledOrOnlyTested) {
  for (const char* kernel : {"stops_searching_once_found", "one_thread_polls_for_its_block",
                             "volatile_flag_in_shared_memory"}) {
    EXPECT_THAT(run_flags(kernel, threads(64, 2)).findings, IsEmpty()) << kernel;
  }
}

TEST(Scope, OfABlockDoesNotReachAnotherBlocksAtomics) {
  EXPECT_THAT(run_flags("block_scoped_total", threads(64)).findings, IsEmpty());
  EXPECT_THAT(run_flags("block_scoped_total", threads(64, 2)).findings,
              IsError(Kind::race, {"atomicAdd_block"}));
}

TEST(Release, OrdersDataOnlyIfItRunsInTimeAndReachesTheReader) {
  const Outcome right = run_flags("letter", threads(1, 2));
  EXPECT_THAT(right.findings, IsEmpty());
  EXPECT_EQ(right.out[1], 42);
  for (const char* kernel : {"letter_whose_fence_never_runs", "letter_with_a_narrow_fence",
                             "letter_with_a_late_fence"}) {
    const Outcome outcome = run_flags(kernel, threads(1, 2));
    ASSERT_THAT(outcome.findings, IsError(Kind::race, {"*letter = 42", "= *letter"})) << kernel;
    EXPECT_EQ(outcome.findings[0].cause, Cause::no_release) << kernel;
  }
}

TEST(Release, ByAPlainStoreAfterAFenceIsOnlyAWarning) {
  const Outcome outcome = run_flags("unlocks_by_a_plain_store", threads(40, 2));
  EXPECT_THAT(outcome.findings, IsWarning(Kind::race, {"*in = 0"}));
  EXPECT_EQ(outcome.in[1], 1 + 80);
}

TEST(Release, OfReadsNeedsOnlyABarrier) {
  EXPECT_THAT(run_flags("shifts_down_in_place", threads(64, 3)).findings, IsEmpty());
  EXPECT_THAT(run_flags("shifts_down_without_a_barrier", threads(64, 3)).findings,
              IsError(Kind::race, {"value = tiles", "- blockDim.x] ="}));
}

TEST(Acquire, WithNoFenceIsAWarningThatNamesTheWait) {
  const Outcome outcome = run_flags("reads_after_a_wait_with_no_fence", threads(64, 2));
  ASSERT_THAT(outcome.findings, IsWarning(Kind::race, {"= 7", "= out[threadIdx.x]"}));
  EXPECT_THAT(outcome.findings[0].help, HasSubstr("`__threadfence()` after the wait on line"));
}

TEST(Polling, WithAPlainLoadIsOneErrorAtItsLoopWhicheverBlockRunsFirst) {
  for (const char* kernel : {"plain_poll", "plain_poll_with_a_fence"}) {
    for (const std::uint64_t seed : {0, 1}) {
      const Outcome outcome = run_flags(kernel, threads(1, 2), {.order_seed = seed});
      const Kind kind = outcome.result.stop == Stop::endless ? Kind::hang : Kind::race;
      ASSERT_THAT(outcome.findings, IsError(kind, {"while (*in == 0)"})) << kernel << seed;
      EXPECT_THAT(outcome.findings[0].help, HasSubstr("`volatile`")) << kernel << seed;
    }
  }
}

TEST(StrongRead, OrdersTheAtomicsThatItSaw) {
  EXPECT_THAT(run_flags("last_block_resets_the_tickets", threads(1, 9)).findings, IsEmpty());
  EXPECT_THAT(run_flags("inserts_into_a_table", threads(64, 3)).findings, IsEmpty());
}

TEST(Severity, IsAWarningWhereEveryReaderHasStoredTheSameItself) {
  EXPECT_THAT(run_flags("all_set_a_shared_variable", threads(64, 2)).findings,
              IsWarning(Kind::race, {"count = in["}));
}

TEST(NamedBarriers, LetAProducerRunBesideItsConsumers) {
  const Outcome outcome = run_flags("producer", threads(96));
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_EQ(outcome.out[33], 1 + 33 + 65 + 97);
  EXPECT_THAT(run_flags("producer_that_never_waits", threads(96)).findings,
              IsError(Kind::race, {"box[threadIdx.x] =", "sum += box"}));
}

TEST(Barriers, OfEitherKindHangIfTooFewArrive) {
  EXPECT_THAT(run_flags("barrier_counts_too_many", threads(128)).findings,
              IsError(Kind::hang, {"bar.sync"}));
  EXPECT_THAT(run_flags("memory_barrier_counts_too_many", threads(64)).findings,
              IsError(Kind::hang, {"arrive_and_wait"}));
}

TEST(Polling, CostsEachBlockAFewPassesHoweverLongItWaits) {
  const auto instructions_a_block = [](unsigned blocks) {
    const Outcome outcome = run_flags("all_blocks_meet", threads(1, blocks));
    EXPECT_THAT(outcome.findings, IsEmpty());
    return outcome.result.profile.warp_instructions / blocks;
  };
  EXPECT_LT(instructions_a_block(1000), 3 * instructions_a_block(1));
}

TEST(Polling, DeadlocksWhereMoreBlocksMustMeetThanFit) {
  EXPECT_THAT(run_flags("all_blocks_meet", threads(1, 20), {.resident_blocks = 20}).findings,
              IsEmpty());
  EXPECT_THAT(run_flags("all_blocks_meet", threads(1, 21), {.resident_blocks = 20}).findings,
              IsError(Kind::hang, {"arrived.load"}));
}

TEST(Polling, IsNoDeadlockIfTheLoopHasAnotherWayOut) {
  const Outcome outcome = run_flags("gives_up_waiting", threads(1));
  EXPECT_THAT(outcome.findings, IsEmpty());
  EXPECT_EQ(outcome.out[0], 20000);
  EXPECT_THAT(run_flags("waits_for_either_flag", threads(1, 2)).findings, IsEmpty());
}

TEST(Polling, IsADeadlockIfTheOtherWayOutIsATrap) {
  EXPECT_THAT(run_flags("traps_if_it_waits_too_long", threads(1)).findings,
              IsError(Kind::hang, {"atomicAdd"}));
}

TEST(BlockOrder, LetsALookBackFinishUnderEverySeed) {
  for (const std::uint64_t seed : {0, 1, 2, 4}) {
    const Outcome outcome =
        run_flags("looks_back", threads(1, 500), {.resident_blocks = 40, .order_seed = seed});
    EXPECT_THAT(outcome.findings, IsEmpty()) << seed;
    EXPECT_EQ(outcome.out[499], 499) << seed;
  }
}

TEST(BlockOrder, LetsBlocksThatDrawTheirTilesOverlap) {
  for (const std::uint64_t seed : {1, 2, 4}) {
    const LaunchOptions options{.resident_blocks = 20, .order_seed = seed};
    const Outcome right = run_flags("looks_back_from_a_drawn_tile", threads(1, 50), options);
    EXPECT_THAT(right.findings, IsEmpty()) << seed;
    EXPECT_EQ(right.out[49], 49) << seed;
    EXPECT_THAT(run_flags("overwrites_its_own_sum", threads(1, 50), options).findings,
                IsError(Kind::race, {"before +=", "prefixes[tile] ="}))
        << seed;
  }
}

TEST(BlockOrder, ShowsUpCodeThatExpectsTheFirstBlockFirst) {
  EXPECT_EQ(run_flags("first_block_zeroes_the_total", threads(1, 8)).in[1], 8);
  EXPECT_EQ(run_flags("first_block_zeroes_the_total", threads(1, 8), {.order_seed = 1}).in[1], 1);
}

TEST(BlockOrder, FollowsTheSeedForBlocksWarpsAndLanes) {
  const auto turns = [](const Shape& shape, std::uint64_t seed) {
    return run_flags("notes_its_turn", shape, {.order_seed = seed}).out;
  };
  for (const Shape& shape : {threads(1, 30), threads(1024), threads(20)}) {
    EXPECT_EQ(turns(shape, 2), turns(shape, 2));
    EXPECT_NE(turns(shape, 2), turns(shape, 4));
  }
  EXPECT_EQ(turns(threads(20), 0).front(), 0);
  EXPECT_EQ(turns(threads(20), 1).front(), 19);
}

}  // namespace
}  // namespace gpulab::sim::testing
