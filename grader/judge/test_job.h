// Everything that a worker needs to run one test.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "build/program.h"
#include "course/lab.h"
#include "judge/bench.h"
#include "judge/why/options.h"
#include "sim/trace/recorder.h"

namespace gpulab::judge {

struct PlannedTest {
  std::string name;
  bool hidden = false;
  std::filesystem::path suite;  // the library that holds it
};

// The name of the test that a student's own sizes run, and no rubric counts.
inline constexpr std::string_view kOwnSizesTest = "Own.Sizes";

struct Replay {
  std::size_t call = 0;  // the one to record; see Record::last_call
  std::optional<sim::trace::Focus> focus;
  std::optional<sim::trace::ThreadId> followed;
  bool runs_in_index_order = false;  // blocks, warps and lanes, whatever the seed
};

struct Subject {
  const course::Lab* lab = nullptr;
  std::string seed;
  Device device = Device::sim;
  build::Program program;
  // The speed test is by far the longest, so it may use these. The others take one core each.
  int cores = 1;
  std::optional<course::KernelWork> kernel_work;  // without it, the gate makes no control run
  std::filesystem::path reference;                // on a GPU, the program to time it against
  std::optional<OwnSizes> own_sizes;
  std::optional<Replay> replay;
  // If above 0, the test takes a GPU's sizes, and a call with so much work is only sampled.
  double sampled_from_work = 0;
  std::uint64_t sample_budget = 60'000'000;  // in warp instructions, for such a call
};

std::unique_ptr<Bench> start_sim_bench(const Subject& subject, bool is_speed_test,
                                       const std::string& test, sim::trace::Recorder* recorder);
std::unique_ptr<Bench> start_gpu_bench(const Subject& subject, bool is_speed_test);

// Both load the suite and use GoogleTest's globals, so they belong in a worker.
std::vector<std::string> list_tests(const std::filesystem::path& suite);
Record run_test(const Subject& subject, const PlannedTest& test);

}  // namespace gpulab::judge
