// Whole programs through `gpulab run`: nvcc, the stand-in runtime and the simulated device.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "build/toolchain.h"
#include "programs.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;

struct Ran {
  Result result;
  std::string output;
  std::vector<Finding> faults;  // findings that are more than notes, and first NaNs
};

Ran run(const std::string& file, std::vector<std::string> arguments = {}) {
  std::signal(SIGINT, SIG_DFL);  // a shell starts background jobs deaf to it
  testing::internal::CaptureStdout();
  Ran ran{run_built(file, {.arguments = std::move(arguments)})};
  ran.output = testing::internal::GetCapturedStdout();
  ran.faults = ran.result.findings;
  std::erase_if(ran.faults, [](const Finding& one) {
    return one.severity == Severity::note && one.kind != Kind::arithmetic;
  });
  return ran;
}

std::vector<std::string> verdicts_of(const Ran& ran) {
  std::vector<std::string> verdicts;
  for (const Finding& fault : ran.faults) {
    const std::string severity = fault.severity == Severity::error     ? "error "
                                 : fault.severity == Severity::warning ? "warning "
                                                                       : "note ";
    verdicts.push_back(severity + name_of(fault.kind));
  }
  return verdicts;
}

std::vector<int> lines_of(const Finding& finding, const std::string& file) {
  std::vector<int> lines;
  for (const Location& at : finding.locations) {
    if (at.file.ends_with(file)) lines.push_back(at.line);
  }
  return lines;
}

std::string words_of(const Finding& finding) {
  std::string words = finding.message + "\n" + join(finding.notes, "\n") + "\n" + finding.help;
  for (const Location& at : finding.locations) words += "\n" + at.label;
  return words;
}

// See programs/scenario.h.
struct Scenario {
  std::string file;
  std::string compiled_in;
  std::string name;
  std::string expected;
  std::vector<int> lines;
  std::vector<std::string> says;
};

void PrintTo(const Scenario& scenario, std::ostream* out) { *out << scenario.file; }

std::vector<Scenario> scenarios_in(const std::string& file, const std::string& compiled_in) {
  constexpr std::string_view kOpening = "SCENARIO(";
  constexpr std::string_view kSays = "// says: ";
  const std::string text = read_file(program_file(file));
  std::vector<Scenario> found;
  std::vector<int> arrows;  // in this paragraph
  std::size_t first_in_paragraph = 0;
  std::vector<std::string> says;
  std::string marked_line;
  int number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++number;
    if (line.empty()) {
      arrows.clear();
      first_in_paragraph = found.size();
    }
    if (line.ends_with("// @")) marked_line = std::to_string(number);
    if (line.starts_with(kSays)) {
      says.push_back(replace_all(line.substr(kSays.size()), "@", marked_line));
    }
    if (line.starts_with(kOpening)) {
      found.push_back({.file = file,
                       .compiled_in = compiled_in,
                       .name = std::string(split(line.substr(kOpening.size()), ',').front()),
                       .expected = std::string(split(line, '"').at(1)),
                       .says = std::exchange(says, {})});
    }
    if (line.ends_with("// <-")) arrows.push_back(number);
    if (found.size() > first_in_paragraph) found.back().lines = arrows;
  }
  return found;
}

std::string scenario_name(const testing::TestParamInfo<Scenario>& info) { return info.param.name; }

bool has_library_headers() { return exists(build::toolchain().cuda_include / "cublas_v2.h"); }

using Program = testing::TestWithParam<Scenario>;

TEST_P(Program, DrawsItsOneFindingAtItsLinesOrNone) {
  const Scenario& scenario = GetParam();
  if (scenario.file == "libraries.cu" && !has_library_headers()) {
    GTEST_SKIP() << "this toolkit has no headers for NVIDIA's libraries";
  }

  const Ran ran = run(scenario.compiled_in, {scenario.name});

  if (scenario.expected == "none") {
    EXPECT_THAT(verdicts_of(ran), IsEmpty()) << ran.faults[0].message;
  } else {
    ASSERT_THAT(verdicts_of(ran), ElementsAre(scenario.expected)) << ran.result.compiler_output;
    EXPECT_THAT(lines_of(ran.faults[0], scenario.file), IsSupersetOf(scenario.lines));
    for (const std::string& words : scenario.says) {
      EXPECT_THAT(words_of(ran.faults[0]), HasSubstr(words));
    }
  }
  const int status = scenario.expected.starts_with("error") ? 1 : 0;
  EXPECT_EQ(exit_status(ran.result), scenario.expected.ends_with("unsupported") ? 2 : status)
      << ran.output;
}

#define SCENARIOS_IN(file, compiled_in) \
  INSTANTIATE_TEST_SUITE_P(             \
      file, Program, testing::ValuesIn(scenarios_in(#file ".cu", compiled_in)), scenario_name)

SCENARIOS_IN(host_faults, kAllScenarios);
SCENARIOS_IN(kernel_faults, kAllScenarios);
SCENARIOS_IN(kernel_causes, kAllScenarios);
SCENARIOS_IN(order_faults, kAllScenarios);
SCENARIOS_IN(timers, kAllScenarios);
SCENARIOS_IN(odd_but_right, kAllScenarios);
SCENARIOS_IN(kernel_odd_but_right, kAllScenarios);
SCENARIOS_IN(libraries, kAllScenarios);
SCENARIOS_IN(textures, kAllScenarios);
SCENARIOS_IN(graphs, kAllScenarios);
SCENARIOS_IN(child_launches, "child_launches.cu");
SCENARIOS_IN(unset_nans, "unset_nans.cu");
SCENARIOS_IN(meant_nan, "meant_nan.cu");

TEST(Run, ReturnsTheErrorCodesThatAnH100Does) {
  if (!build::toolchain().cuda_version.starts_with("13.")) {
    GTEST_SKIP() << "the H100's answers were recorded with CUDA 13";
  }
  for (const std::string name :
       {"error_codes", "graph_codes", "launch_codes", "runtime_codes", "texture_codes"}) {
    EXPECT_EQ(run(kAllPrograms, {name}).output, read_file(program_file(name + ".txt"))) << name;
  }
}

TEST(Run, ComputesWhatCublasAndCurandDo) {
  if (!has_library_headers()) GTEST_SKIP() << "this toolkit has no headers for NVIDIA's libraries";

  EXPECT_EQ(run(kAllPrograms, {"library_codes"}).output,
            read_file(program_file("library_codes.txt")));
}

TEST(Run, FetchesFromTexturesWhatTheCardDoes) {
  const Ran ran = run(kAllPrograms, {"texture_samples", program_file("texture_samples.txt")});

  EXPECT_EQ(ran.output, "293 agree\n");
  EXPECT_THAT(verdicts_of(ran), IsEmpty());
}

TEST(Run, AKernelsFaultSticksAsOnAnH100) {
  for (const std::string fault : {"address", "misaligned", "assert", "trap"}) {
    const Ran ran = run(kAllPrograms, {"error_codes", fault});

    EXPECT_EQ(ran.output, read_file(program_file("error_codes_" + fault + ".txt")));
    EXPECT_EQ(ran.faults.size(), 1U) << fault;
  }
}

TEST(Run, NamesAnAllocationAfterItsVariable) {
  const Ran ran = run(kAllScenarios, {"allocation_in_elements_not_bytes"});

  EXPECT_EQ(ran.faults.at(0).message,
            "`cudaMemcpy` writes 1024 bytes of `values`, which has only 256");
}

TEST(Run, TakesItsAdviceOnHostCodeFromTheFacts) {
  const auto first_fault = [](const std::string& scenario) {
    return run(kAllScenarios, {scenario}).faults.at(0);
  };

  EXPECT_THAT(first_fault("copy_of_an_array_of_rows").help, HasSubstr("pointers"));
  EXPECT_THAT(first_fault("last_piece_runs_past_a_vector").help, HasSubstr("offset"));
  EXPECT_EQ(first_fault("copy_to_the_address_of_a_device_pointer").help,
            "pass `copy` itself, with no `&`");
  EXPECT_THAT(first_fault("a_query_is_not_a_wait").notes,
              testing::Contains(HasSubstr("a query does not wait")));
}

TEST(Run, PassesAKernelsOutputThrough) {
  EXPECT_EQ(run(kAllScenarios, {"reset_frees_everything_and_flushes_printf"}).output, "hello\n");
  EXPECT_EQ(run(kAllScenarios, {"printf_formats"}).output,
            "-1  2.50 three 4 5497558138880 6.000000e-07 %|ab  |\n");
}

TEST(Run, SumsAKernelsLaunches) {
  const Ran ran = run(kAllScenarios, {"streams_add_atomically_to_one_total"});

  ASSERT_EQ(ran.result.kernels.size(), 1U);
  EXPECT_EQ(ran.result.kernels[0].counters.launches, 3U);
}

TEST(Run, NamesHostCodeThatSetsAVariableOnTheDevice) {
  const Ran ran = run("device_variable_on_host.cu");

  ASSERT_THAT(verdicts_of(ran), ElementsAre("error wrong-side"));
  EXPECT_THAT(lines_of(ran.faults[0], "device_variable_on_host.cu"), ElementsAre(5));
}

TEST(Run, EstimatesEachLaunchOfATimingLoopAlike) {
  const Result result =
      run_built(kAllScenarios, {.arguments = {"a_large_launch_is_repeated"}, .estimate = true});

  const sim::KernelReport& kernel = result.kernels.at(0);
  EXPECT_TRUE(kernel.is_estimate);
  EXPECT_EQ(kernel.counters.launches, 2U);
  EXPECT_DOUBLE_EQ(kernel.time.ms, 2 * kernel.longest_launch_ms);
}

TEST(Run, NamesWhatItLacksAndGivesNoVerdict) {
  const Ran ran = run("uses_what_we_lack.cu", {"now"});

  EXPECT_EQ(exit_status(ran.result), 2);
  EXPECT_THAT(ran.faults.at(0).message, HasSubstr("cudaGraphicsUnregisterResource"));
  EXPECT_THAT(lines_of(ran.faults[0], "uses_what_we_lack.cu"), ElementsAre(3));
}

TEST(Run, DoesNotMindWhatItLacksUnlessItIsCalled) {
  EXPECT_EQ(exit_status(run("uses_what_we_lack.cu").result), 0);
}

}  // namespace
}  // namespace gpulab::judge
