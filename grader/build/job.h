// Takes a set of units to a program, or to the reasons why there is none.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "build/driver.h"
#include "build/explain.h"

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

}  // namespace gpulab::build
