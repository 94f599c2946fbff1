// Takes a set of units to a program, or to the reasons why there is none.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "build/driver.h"
#include "build/explain.h"
#include "build/nans.h"

namespace gpulab::build {

struct Job {
  std::vector<Unit> units;           // the person's own
  std::vector<std::string> objects;  // ours, already compiled
  std::vector<std::filesystem::path> other_inputs;
  Context context;
};

// A call that the simulator lacks is named when it is made, at the user's own line, and a program
// that never makes it runs.
Unit stand_ins_for(const std::set<std::string>& calls);

Program run_job(const Job& job, const CompilerDriver& driver);

// Every step of a build together. Its output is the executable.
struct WholeAttempt : Attempt {
  std::set<std::string> fatbin_hashes;
  Nans nans = Nans::none;
};

Program program_from(const WholeAttempt& attempt, const Context& context, unsigned architecture);

// The source's text, after a #line that gives it the same name wherever it is built.
std::string under_its_name(const submission::Source& source);

// Takes the place of -D, which would reach CUDA's own headers too: they have a `T` and an `N`.
std::string lines_defining(const std::vector<std::string>& defines);

}  // namespace gpulab::build
