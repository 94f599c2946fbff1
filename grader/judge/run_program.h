// `gpulab exec` runs a person's own command on the simulator, unconfined. `gpulab run` builds a
// program first, and that is the command.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "judge/result.h"
#include "judge/why/question.h"

namespace gpulab::build {
struct Program;
}

namespace gpulab::judge {

struct RunOptions {
  std::vector<std::filesystem::path> files;
  std::vector<std::string> arguments;  // the program's own; for `exec`, the whole command
  std::vector<std::string> nvcc_args;  // one word each
  bool estimate = false;
  Question question;
  std::function<void(const std::string&)> on_progress;  // given a line now and then in a long run
  const build::Program* built = nullptr;  // from `files`, by a caller that runs them many times
};

constexpr int kSignalStatus = 128;

// The signal that cut the latest run short, or 0.
int interruption_of(const Result& result);

// The program inherits the standard streams. After Ctrl-C, SIGTERM or SIGHUP, the result holds what
// was found so far.
Result run_program(const RunOptions& options);
Result exec_command(const RunOptions& options);

}  // namespace gpulab::judge
