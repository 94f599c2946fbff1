// `gpulab run`: builds a person's own program and runs it on the simulator, unconfined.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "judge/result.h"

namespace gpulab::judge {

struct RunOptions {
  std::vector<std::filesystem::path> files;
  std::vector<std::string> arguments;  // the program's own
  std::vector<std::string> nvcc_args;  // one word each
  bool estimate = false;
  std::function<void(const std::string&)> on_progress;  // given a line now and then in a long run
};

// The program inherits the standard streams.
Result run_program(const RunOptions& options);

}  // namespace gpulab::judge
