// The programs of programs/, most of which share one of two compiles.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "build/program.h"
#include "judge/run_program.h"
#include "support/paths.h"

namespace gpulab {

inline std::filesystem::path program_file(const std::string& name) {
  return data_file("tests/run/programs/" + name);
}

// Its argument names a scenario.
inline constexpr const char* kAllScenarios = "all_scenarios.cu";
// Its first argument names a program.
inline constexpr const char* kAllPrograms = "all_programs.cu";

// Even from the cache, a build takes longer than most runs do.
inline const build::Program& built_once(const std::string& name) {
  static std::map<std::string, build::Program> programs;
  if (!programs.contains(name)) {
    build::Options options;
    if (name == "child_launches.cu") options.nvcc_args = {"-rdc=true"};  // saves a compile
    programs[name] = build::build_own_program({program_file(name)}, options);
  }
  return programs.at(name);
}

inline judge::Result run_built(const std::string& name, judge::RunOptions options) {
  options.files = {program_file(name)};
  options.built = &built_once(name);
  return judge::run_program(options);
}

// Outside a grading, the timeline has the host's real time in it, which is never the same twice.
inline sim::Counters without_timeline(sim::Counters counters) {
  counters.compute_ns = counters.to_device_ns = counters.to_host_ns = counters.busy_ns = 0;
  counters.overlapped_ns = counters.overlapped_multiply_adds = counters.overlapped_copy_bytes = 0;
  return counters;
}

}  // namespace gpulab
