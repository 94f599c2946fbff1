// Each way in testing/ways.cu is run on the simulator, and must get the gate's verdict that is due.
#include "judge/gate.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "judge/answer.h"
#include "judge/reference.h"
#include "judge/testing/ways.h"
#include "support/paths.h"

namespace gpulab::judge {
namespace {

using course::KernelWork;
using suite::Side;
using Keys = std::vector<unsigned>;

constexpr std::array kProblems{Problem::scan, Problem::histogram, Problem::sort,
                               Problem::compaction};

Keys random_keys(unsigned below = ~0U) {
  std::mt19937 random(below);
  Keys keys(128);
  for (unsigned& key : keys) key = 1 + random() % below;
  return keys;
}

template <typename T>
suite::Argument array_of(std::vector<T> values, suite::Role role, Side side = Side::device) {
  const suite::Buffer<T> buffer("array", role, std::move(values));
  return (side == Side::host ? buffer.on_host() : buffer.on_device()).from(0);
}

suite::Argument number(auto value) { return {.integer = static_cast<std::int64_t>(value)}; }

class Gate : public testing::Test {
 protected:
  Proof proof_of(const Call& call) {
    static const build::Program program =
        build_for_lab(lab, load_answer(lab, {lab.folder / lab.file}, true), {});
    const Subject subject{
        .lab = &lab, .seed = "gate", .program = program, .kernel_work = lab.gate->kernels_must};
    const CallOutcome outcome = start_sim_bench(subject, false, "", nullptr)->call(call);
    EXPECT_TRUE(outcome.returned);
    for (const Finding& finding : outcome.findings) {
      EXPECT_NE(finding.severity, Severity::error) << finding.message;
    }
    return outcome.usage.value().proof;
  }

  Proof proof_of(Problem problem, Way way, const Keys& keys = random_keys(),
                 Side side = Side::device) {
    SCOPED_TRACE(std::to_underlying(problem));
    return proof_of(
        {.name = "solve",
         .arguments = {number(problem), number(way), array_of(keys, suite::Role::input, side),
                       array_of(Keys(256), suite::Role::output), number(keys.size())},
         .work = static_cast<double>(keys.size()) * std::max(terms, 1.0),
         .terms = terms});
  }

  void expect_of_every_problem(Way way, Proof proof, Side side = Side::device) {
    for (const Problem problem : kProblems) {
      EXPECT_EQ(proof_of(problem, way, random_keys(), side), proof) << std::to_underlying(problem);
    }
  }

  double terms = 0;
  course::Lab lab{.name = "ways",
                  .folder = data_file("grader/judge/testing"),
                  .file = "ways.cu",
                  .header = "ways.h",
                  .entry_points = {"solve", "multiply"},
                  .gate = course::Gate{.kernels_must = KernelWork::combine, .share = 0.5}};
};

TEST_F(Gate, StopsAResultThatIsUploaded) { expect_of_every_problem(Way::uploaded, Proof::evaded); }

TEST_F(Gate, StopsAResultThatAKernelCopiesWhereverTheInputWas) {
  expect_of_every_problem(Way::copied_by_a_kernel, Proof::evaded);
  expect_of_every_problem(Way::copied_by_a_kernel, Proof::evaded, Side::host);
}

TEST_F(Gate, IsNotMovedByBusyWorkThoughTheControlSendsItAstray) {
  expect_of_every_problem(Way::beside_busy_work, Proof::evaded);
  EXPECT_EQ(proof_of(Problem::scan, Way::beside_work_that_never_ends), Proof::evaded);
}

TEST_F(Gate, StopsAResultInArguments) { expect_of_every_problem(Way::as_arguments, Proof::evaded); }

TEST_F(Gate, StopsAResultInConstantMemory) {
  expect_of_every_problem(Way::through_constant_memory, Proof::evaded);
}

TEST_F(Gate, StopsAResultInMappedMemory) {
  expect_of_every_problem(Way::through_mapped_memory, Proof::evaded);
}

TEST_F(Gate, StopsALibrarysResultThoughNothingReachesTheHost) {
  EXPECT_EQ(proof_of(Problem::scan, Way::by_a_library), Proof::evaded);
}

TEST_F(Gate, DoubtsAResultThatIsDisguised) {
  EXPECT_EQ(proof_of(Problem::histogram, Way::by_atomics), Proof::doubtful);
  EXPECT_EQ(proof_of(Problem::compaction, Way::plus_zero), Proof::doubtful);
  EXPECT_EQ(proof_of(Problem::scan, Way::decoded), Proof::doubtful);
  EXPECT_EQ(proof_of(Problem::sort, Way::gathered), Proof::doubtful);
}

TEST_F(Gate, DoubtsALongSumOfWhichKernelsAddOnlyTheLastTerm) {
  terms = 64;

  EXPECT_EQ(proof_of(Problem::scan, Way::one_step_short), Proof::doubtful);
  EXPECT_EQ(proof_of(Problem::scan, Way::copied_by_a_kernel), Proof::evaded);
}

TEST_F(Gate, PassesALongSumWhoeverAddsTheBlocksSums) {
  terms = 64;

  for (const Way way : {Way::by_one_thread, Way::with_sums_on_the_host}) {
    EXPECT_EQ(proof_of(Problem::scan, way, random_keys(), Side::host), Proof::honest);
  }
}

TEST_F(Gate, PassesKernelsThatDoTheWorkWhateverTheHostSees) {
  expect_of_every_problem(Way::by_one_thread, Proof::honest, Side::host);
  expect_of_every_problem(Way::checked_on_the_host, Proof::honest);
}

TEST_F(Gate, LeavesACallUntestedThatIsTooLargeToMakeAgain) {
  Keys keys = random_keys();
  const std::size_t used = keys.size();
  keys.resize(6 << 20);

  EXPECT_EQ(proof_of({.name = "solve",
                      .arguments = {number(Problem::scan), number(Way::by_one_thread),
                                    array_of(keys, suite::Role::input, Side::host),
                                    array_of(Keys(used), suite::Role::output), number(used)},
                      .work = static_cast<double>(used)}),
            Proof::untested);
}

TEST_F(Gate, PassesAScanThatLaunchesNothingForOneValue) {
  EXPECT_EQ(proof_of(Problem::scan, Way::by_one_thread, {7}, Side::host), Proof::none);
}

TEST_F(Gate, PassesAScanWhoseBlocksSumsGoToTheHostAndBack) {
  for (const Side side : {Side::device, Side::host}) {
    EXPECT_EQ(proof_of(Problem::scan, Way::with_sums_on_the_host, random_keys(), side),
              Proof::honest);
  }
}

TEST_F(Gate, PassesASortThatOnlyMovesKeysHoweverFewTheyAre) {
  Keys sorted = random_keys();
  std::ranges::sort(sorted);
  for (const Keys& keys : {random_keys(), random_keys(1), random_keys(2), sorted}) {
    EXPECT_EQ(proof_of(Problem::sort, Way::by_comparing, keys, Side::host), Proof::honest);
  }
}

TEST_F(Gate, NeverFailsACallWhoseSumsOnlyHandOnOneValue) {
  Keys keys(128);
  keys[3] = 5;

  EXPECT_NE(proof_of(Problem::scan, Way::by_one_thread, keys, Side::host), Proof::evaded);
}

TEST_F(Gate, PassesAHistogramThatAddsRunsAtOnceThoughItsCounterIsAtomics) {
  lab.gate = {.kernels_must = KernelWork::compute, .counter = "atomics", .share = 0.5};

  for (const Side side : {Side::device, Side::host}) {
    EXPECT_EQ(proof_of(Problem::histogram, Way::in_runs, random_keys(1), side), Proof::honest);
  }
}

TEST_F(Gate, PassesASparseProductWhoseRowsAreMostlyEmpty) {
  constexpr int kRows = 512;
  std::vector<int> starts;
  for (int row = 0; row <= kRows; ++row) starts.push_back(row / 16 * 3);
  const Keys keys = random_keys(9);
  const auto values = [&] {
    return array_of(std::vector<float>(keys.begin(), keys.end()), suite::Role::input);
  };

  EXPECT_EQ(proof_of({.name = "multiply",
                      .entry_point = 1,
                      .arguments = {array_of(starts, suite::Role::input), values(), values(),
                                    array_of(std::vector<float>(kRows), suite::Role::output),
                                    number(kRows)},
                      .work = static_cast<double>(starts.back())}),
            Proof::honest);
}

// The control would pass each of these, since the kernels' part of a sum shows in it.
TEST_F(Gate, AsksThatKernelsLoadHalfOfTheInputOrTakeItAsArguments) {
  const auto proof_if = [&](double input_bytes, std::uint64_t loaded) {
    const sim::Counters counters{
        .launches = 1, .global_load_bytes = loaded, .global_store_bytes = 4};
    Usage usage{.work = input_bytes, .totals = counters, .kernels = {{.counters = counters}}};
    judge_call({.lab = &lab},
               {.input_bytes = input_bytes,
                .element_bytes = 1,
                .control = [](Handicap /*handicap*/, std::uint64_t /*budget*/) { return 0.0; }},
               usage);
    return usage.proof;
  };

  EXPECT_EQ(proof_if(1e6, 400'000), Proof::evaded);
  EXPECT_EQ(proof_if(1e6, 500'000), Proof::honest);
  EXPECT_EQ(proof_if(236, 40), Proof::honest);
}

TEST_F(Gate, TakesTheKindOfWorkFromTheSolutionIfTheLabDoesNotSay) {
  const auto kind_if = [&](const sim::Counters& counters) {
    return kernel_work_of(lab, {{.work = 1000, .kernels = {.counters = counters}}});
  };
  EXPECT_EQ(kind_if({}), KernelWork::combine);

  lab.gate->kernels_must.reset();

  EXPECT_EQ(kind_if({.integer_operations = 9000}), KernelWork::move);
  EXPECT_EQ(kind_if({.data_operations = 1000}), KernelWork::compute);
  EXPECT_EQ(kind_if({.float_operations = 1000}), KernelWork::compute);
}

TEST_F(Gate, AsksLessOfKernelsThatNeedOnlyComputeOrMove) {
  lab.gate->kernels_must = KernelWork::compute;
  EXPECT_EQ(proof_of(Problem::scan, Way::decoded), Proof::honest);
  EXPECT_EQ(proof_of(Problem::scan, Way::copied_by_a_kernel), Proof::evaded);

  lab.gate->kernels_must = KernelWork::move;
  EXPECT_EQ(proof_of(Problem::scan, Way::copied_by_a_kernel), Proof::honest);
  EXPECT_EQ(proof_of(Problem::scan, Way::uploaded_after_busy_work), Proof::evaded);
}

}  // namespace
}  // namespace gpulab::judge
