// The real checks against the reference, and the engine's two ways to memory against each other.
#include "sim/engine/testing/litmus.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "sim/engine/testing/kernel_test.h"
#include "sim/engine/testing/reference_checker.h"
#include "sim/engine/testing/seeds.h"

namespace gpulab::sim::testing {
namespace {

constexpr int kKernels = 600;

// By line of PTX, the lanes' bytes and the sum of their places in a cache line.
struct RequestTotals : Observer {
  void tally(const WarpAccess& access, std::uint64_t times) override {
    for (const unsigned lane : EachLane{access.lanes}) {
      totals[access.instruction->ptx_line].first += times * access.bytes;
      totals[access.instruction->ptx_line].second += times * (access.addresses[lane] % 128);
    }
  }

  std::map<std::uint32_t, std::pair<std::uint64_t, std::uint64_t>> totals;
};

struct LitmusRun {
  LitmusRun(const litmus::Kernel& kernel, LaunchOptions options) {
    Rig rig(litmus::ptx_of(kernel));
    options.observers = {&requests};
    rig.options = options;
    const auto zeros = [&](std::size_t count) { return rig.upload(std::vector<int>(count)); };
    const std::array arrays{zeros(4 * litmus::kElements), zeros(2 * litmus::kMostSteps),
                            zeros(litmus::kThreads), zeros(litmus::kMostSteps * litmus::kThreads)};
    stop = rig.launch("litmus", threads(litmus::kBlockThreads, litmus::kBlocks), arrays[0],
                      arrays[1], arrays[2], arrays[3])
               .stop;
    data = rig.download(arrays[0]);
    results = rig.download(arrays[2]);
    turns = rig.download(arrays[3]);
    findings = rig.findings.all();
  }

  Stop stop = Stop::none;
  RequestTotals requests;
  std::vector<int> data, results, turns;
  std::vector<Finding> findings;
};

class Litmus : public OnEachVectorUnit {};
INSTANTIATE_TEST_SUITE_P(Units, Litmus, OnEachVectorUnit::units());

TEST_P(Litmus, FindsARaceJustWhereTheReferenceDoes) {
  int racy = 0;
  for (const std::uint64_t seed : seeds(kKernels)) {
    const litmus::Kernel kernel = litmus::random_kernel(seed);

    const LitmusRun run(kernel, {.order_seed = seed % 3 * seed});

    const auto [has_race, lacks_acquire] = litmus::ReferenceChecker::judge(kernel, run.turns);
    racy += has_race ? 1 : 0;
    ASSERT_EQ(run.stop, Stop::none) << "seed " << seed;
    ASSERT_EQ(has_error(run.findings), has_race)
        << "seed " << seed << ::testing::PrintToString(run.findings) << litmus::ptx_of(kernel);
    ASSERT_EQ(!run.findings.empty(), has_race || lacks_acquire) << "seed " << seed;
    for (const Finding& finding : run.findings) {
      ASSERT_TRUE(finding.kind == Kind::race &&
                  (finding.severity == Severity::error || finding.cause == Cause::no_acquire))
          << "seed " << seed;
    }
  }
  EXPECT_THAT(racy, ::testing::AllOf(::testing::Gt(kKernels / 5), ::testing::Lt(kKernels * 4 / 5)));
}

TEST_P(Litmus, GivesTheSameWholeWarpsAtATimeAsLaneByLane) {
  for (const std::uint64_t seed : seeds(kKernels / 2)) {
    const litmus::Kernel kernel = litmus::random_kernel(seed);

    const LitmusRun quick(kernel, {.order_seed = seed});
    const LitmusRun careful(kernel, {.order_seed = seed, .lane_by_lane = true});

    ASSERT_EQ(quick.findings.empty(), careful.findings.empty()) << "seed " << seed;
    if (has_error(quick.findings)) continue;
    ASSERT_EQ(quick.data, careful.data) << "seed " << seed;
    ASSERT_EQ(quick.results, careful.results) << "seed " << seed;
    ASSERT_EQ(quick.requests.totals, careful.requests.totals) << "seed " << seed;
  }
}

TEST_P(Litmus, GivesTheSameInBothWaysOnCompiledKernels) {
  for (const char* file : {"races", "values"}) {
    const Rig rig(text_of(fmt::format("{}/{}.ptx", PTX_FOLDER, file)));
    for (const ir::Function& kernel : rig.module.code().functions) {
      if (!kernel.is_kernel) continue;
      const Outcome quick = run_kernel(file, kernel.name, threads(64, 2));
      const Outcome careful = run_kernel(file, kernel.name, threads(64, 2),
                                         {.may_speculate = false, .lane_by_lane = true});

      const auto verdicts = [](const Outcome& outcome) {
        std::set<std::pair<Kind, Severity>> all;
        for (const Finding& finding : outcome.findings) all.emplace(finding.kind, finding.severity);
        return all;
      };
      EXPECT_EQ(verdicts(quick), verdicts(careful)) << kernel.name;
      EXPECT_EQ(quick.in, careful.in) << kernel.name;
      EXPECT_EQ(quick.out, careful.out) << kernel.name;
    }
  }
}

}  // namespace
}  // namespace gpulab::sim::testing
