#include <cstdio>
#include <memory>

#include "cli/commands.h"
#include "cli/output.h"
#include "judge/run_program.h"
#include "support/text.h"

namespace gpulab::cli {
namespace {

struct RunCommandOptions {
  judge::RunOptions run;
  std::vector<std::string> nvcc_args;
  OutputOptions output;
};

int run_and_report(const RunCommandOptions& options) {
  bool is_interrupted = false;
  const auto run_it = [&] {
    judge::RunOptions run = options.run;
    run.nvcc_args = split_words(join(options.nvcc_args, " "));
    run.on_progress = [](const std::string& line) { std::fputs((line + "\n").c_str(), stderr); };
    judge::Result result = judge::run_program(run);
    is_interrupted = result.program_status == judge::kInterruptedStatus;
    if (result.program_status) std::fputc('\n', stderr);  // its last line may have no end
    return result;
  };
  const int status = publish_outcome(judge::Mode::run, run_it, options.output, stderr);
  if (is_interrupted) std::raise(SIGINT);  // so that a shell's loop stops too
  return status;
}

}  // namespace

Command run_program_command() {
  const auto options = std::make_shared<RunCommandOptions>();
  Command command{
      .name = "run",
      .summary = "Run any CUDA program on the simulator, and name its faults",
      .example = "gpulab run matmul.cu main.cu -- 256",
      .options = {{"FILE", &options->run.files,
                   "The source files; words after `--` go to the program", "", true},
                  {"--estimate", &options->run.estimate,
                   "Sample large launches to model their time; results are then meaningless"},
                  {"--nvcc-args", &options->nvcc_args, "More arguments for nvcc", "ARGS"}},
      .after_dashes = &options->run.arguments,
      .run = [options] { return run_and_report(*options); }};
  for (Option& option : output_options(options->output, judge::Mode::run)) {
    command.options.push_back(std::move(option));
  }
  return command;
}

}  // namespace gpulab::cli
