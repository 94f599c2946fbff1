// Each loop in programs/repeats.cu must come out the same whether its launches are run or replayed.
#include <gtest/gtest.h>

#include "programs.h"
#include "session/session.h"

namespace gpulab {
namespace {

struct Served {
  sim::Activity activity;
  std::string output;
};

Served serve(const std::string& name, sim::DeviceOptions options) {
  constexpr std::uint64_t kBudget = 200'000;
  Session session(built_once(kAllScenarios), std::move(options),
                  [](const std::string& path) { return path; });
  session.device().set_budget(kBudget);
  testing::internal::CaptureStdout();
  Process process(session.command({name}));
  session.serve_to_the_end();
  process.wait();
  return {session.take_activity(), testing::internal::GetCapturedStdout()};
}

std::vector<std::string> messages_of(const Served& served) {
  std::vector<std::string> messages;
  for (const Finding& finding : served.activity.findings) messages.push_back(finding.message);
  return messages;
}

sim::Activity serve_both_ways(const std::string& name, std::uint64_t order_seed) {
  const Served whole = serve(name, {.order_seed = order_seed, .replays_launches = false});
  const Served quick = serve(name, {.order_seed = order_seed});
  EXPECT_EQ(whole.activity.replayed_launches, 0U);
  EXPECT_EQ(quick.output, whole.output);
  EXPECT_EQ(messages_of(quick), messages_of(whole));
  EXPECT_TRUE(without_timeline(quick.activity.totals) == without_timeline(whole.activity.totals));
  EXPECT_EQ(quick.activity.modelled_ms, whole.activity.modelled_ms);
  EXPECT_EQ(quick.activity.calls, whole.activity.calls);
  return quick.activity;
}

std::optional<Kind> first_kind_in(const sim::Activity& activity) {
  return activity.findings.empty() ? std::nullopt : std::optional(activity.findings[0].kind);
}

TEST(Replays, UseUpTheBudgetAtTheSameLaunch) {
  const sim::Activity activity = serve_both_ways("never_ends", 0);

  EXPECT_GT(activity.replayed_launches, 0U);
  EXPECT_EQ(first_kind_in(activity), Kind::hang);
}

struct Loop {
  std::string name;
  std::uint64_t launches_run = 0;
  std::optional<Kind> finding;
};

void PrintTo(const Loop& loop, std::ostream* out) { *out << loop.name; }

using Repeats = testing::TestWithParam<Loop>;

TEST_P(Repeats, ComeOutAsIfEachHadRun) {
  for (const std::uint64_t order_seed : {0, 6}) {
    const sim::Activity activity = serve_both_ways(GetParam().name, order_seed);

    EXPECT_EQ(activity.totals.launches - activity.replayed_launches, GetParam().launches_run);
    EXPECT_EQ(first_kind_in(activity), GetParam().finding);
  }
}

// A loop has 12 rounds, unless its name says otherwise.
const std::vector<Loop> kLoops = {
    {"overwrites_between_events", 1},
    {"adds_zero_times_its_output", 2},
    {"has_a_chain_of_kernels", 3},
    {"has_one_kernel_undo_another", 5},
    {"clears_then_accumulates", 3},
    {"copies_in_then_accumulates", 3},
    {"clears_managed_memory_on_the_host", 3},
    {"updates_in_place", 12},
    {"accumulates_without_clearing", 12},
    {"converges_early_in_50_rounds", 34},
    {"input_is_copied_to", 2},
    {"input_is_filled", 2},
    {"input_is_copied_to_on_the_device", 2},
    {"input_is_written_by_a_kernel", 3},
    {"input_is_written_by_a_kernel_that_is_not_repeatable", 3},
    {"input_is_managed_and_the_host_writes_it", 2},
    {"input_is_pinned_and_the_host_writes_it", 2},
    {"input_is_registered_and_the_host_writes_it", 12},
    {"output_is_spoilt", 2},
    {"symbols_are_copied_to", 3},
    {"managed_variable_is_written", 2},
    {"input_that_only_odd_lanes_reach_is_changed", 2},
    {"prints_a_string_that_changes", 2},
    {"allocates_anew", 12},
    {"input_is_freed", 2, Kind::use_after_free},
    {"input_is_unset_but_has_the_same_bytes", 6, Kind::uninitialized},
    {"reads_the_clock", 12},
    {"calls_malloc", 12},
    {"draws_a_warning", 12, Kind::race},
    {"meets_another_stream", 5, Kind::missing_sync},
};

INSTANTIATE_TEST_SUITE_P(, Repeats, testing::ValuesIn(kLoops), testing::PrintToStringParamName());

}  // namespace
}  // namespace gpulab
