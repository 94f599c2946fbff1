// Clusters and cooperative grids, in each order that their blocks may take.
#include "sim/engine/testing/kernel_test.h"

namespace gpulab::sim::testing {
namespace {

class BlocksTogether : public ::testing::TestWithParam<std::uint64_t> {
 protected:
  static Outcome run(const std::string& kernel, const Shape& shape) {
    return run_kernel("clusters", kernel, shape, {.order_seed = GetParam()});
  }
  static Outcome in_clusters(const std::string& kernel) {
    return run(kernel, {.grid = {8}, .block = {64}, .cluster = Dim3{4}});
  }
  static Outcome cooperating(const std::string& kernel) {
    return run(kernel, {.grid = {8}, .block = {64}, .is_cooperative = true});
  }
};
INSTANTIATE_TEST_SUITE_P(Seeds, BlocksTogether, ::testing::Values(0, 1, 2));

template <class Expected>
void expect_clean(const Outcome& outcome, Expected expected) {
  EXPECT_THAT(outcome.findings, ::testing::IsEmpty());
  for (int i = 0; i < 512; ++i) ASSERT_EQ(outcome.out[i], expected(i)) << i;
}

TEST_P(BlocksTogether, KnowTheirPlacesInClustersOfTwoDimensions) {
  const Outcome outcome = run("tell_places", {.grid = {4, 2}, .block = {1}, .cluster = Dim3{2, 2}});

  EXPECT_THAT(std::span(outcome.out).first(8),
              ::testing::ElementsAre(1, 12, 101, 112, 23, 30, 123, 130));
}

TEST_P(BlocksTogether, PassValuesRoundTheCluster) {
  expect_clean(in_clusters("pass_round"), [](int i) { return i / 256 * 256 + (i + 192) % 256; });
}

TEST_P(BlocksTogether, CountInEachOthersSharedMemory) {
  expect_clean(in_clusters("count_in_all_blocks"), [](int i) { return i % 64 < 2 ? 32 : 0; });
}

TEST_P(BlocksTogether, MayWorkBetweenArrivingAndWaiting) {
  expect_clean(in_clusters("work_between_arriving_and_waiting"),
               [](int i) { return i % 256 < 192 ? 64 : -192; });
}

TEST_P(BlocksTogether, OrderGlobalMemoryOnlyWithinTheirCluster) {
  expect_clean(in_clusters("share_global_memory"), [](int i) { return -(i ^ 64); });
  EXPECT_THAT(in_clusters("share_with_another_cluster").findings,
              IsError(Kind::race, {"in[own_index()] = 1", "^ 256"}));
}

TEST_P(BlocksTogether, RaceUnlessTheClustersBarrierLiesBetween) {
  EXPECT_THAT(in_clusters("store_after_arriving").findings,
              IsError(Kind::race, {"tile[threadIdx.x] = 1", "next_tile()"}));
  EXPECT_THAT(in_clusters("sync_only_the_block").findings,
              IsError(Kind::race, {"= in[own_index()]", "next_tile()"}));
}

TEST_P(BlocksTogether, MustBePresentWhileTheirSharedMemoryIsUsed) {
  for (const char* kernel : {"no_first_sync", "no_last_sync", "owner_may_leave_first"}) {
    EXPECT_THAT(in_clusters(kernel).findings, IsError(Kind::missing_sync, {"next_tile()"}))
        << kernel;
  }
}

TEST_P(BlocksTogether, AreHeldToTheBoundsAndValuesOfEachOthersArrays) {
  EXPECT_THAT(in_clusters("overrun_next_tile").findings, IsError(Kind::out_of_bounds, {"+ 1]"}));
  EXPECT_THAT(in_clusters("read_unset_tile").findings, IsError(Kind::uninitialized, {"> 0"}));
  EXPECT_THAT(in_clusters("rank_beyond_cluster").findings, IsError(Kind::api_error, {"blockIdx"}));
}

TEST_P(BlocksTogether, CannotWaitWithoutArriving) {
  EXPECT_THAT(in_clusters("wait_without_arriving").findings,
              IsError(Kind::barrier, {"barrier_wait"}));
}

TEST_P(BlocksTogether, MeetAtTheGridsBarrier) {
  expect_clean(cooperating("mirror_across_grid"), [](int i) { return 3511 - i; });
}

TEST_P(BlocksTogether, RaceWithTheNextPassWithoutASecondGridBarrier) {
  EXPECT_THAT(cooperating("no_second_grid_sync").findings,
              IsError(Kind::race, {"= pass", "grid.size()"}));
}

TEST_P(BlocksTogether, HangAtAGridBarrierThatOneOfThemSkips) {
  EXPECT_THAT(cooperating("leave_before_grid_sync").findings, IsError(Kind::hang, {".sync()"}));
}

TEST_P(BlocksTogether, HaveNoGridBarrierInAnOrdinaryLaunch) {
  const Outcome outcome = run("mirror_across_grid", threads(64, 8));

  ASSERT_THAT(outcome.findings, IsError(Kind::api_error, {"grid.sync()"}));
  EXPECT_THAT(outcome.findings[0].help, ::testing::HasSubstr("cudaLaunchCooperativeKernel"));
}

}  // namespace
}  // namespace gpulab::sim::testing
