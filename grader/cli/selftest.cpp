#include <memory>

#include "cli/commands.h"
#include "support/errors.h"
#include "support/parallel.h"
#include "support/paths.h"
#include "support/process.h"

namespace gpulab::cli {
namespace {

int run_self_test(const std::vector<std::string>& names) {
  if (is_installed() || !exists(data_folder() / "grader/support/text_test.cpp")) {
    throw Failure(
        "this copy of gpulab comes without its own tests; `gpulab doctor` checks that it works "
        "here");
  }
  const std::string build = built_folder();
  const std::string cores = std::to_string(usable_cores());
  // Meson's own build would start more compilers than there are cores.
  if (!Process({.arguments = {"ninja", "-C", build, "-j", cores}}).wait().ok()) return kCouldNot;
  gpulab::Command meson{
      .arguments = {"meson", "test", "-C", build, "--print-errorlogs", "--num-processes", cores}};
  meson.arguments.insert(meson.arguments.end(), names.begin(), names.end());
  return Process(meson).wait().ok() ? kPassed : kFellShort;
}

}  // namespace

Command self_test_command() {
  const auto names = std::make_shared<std::vector<std::string>>();
  return {.name = "self-test",
          .summary = "Build and run gpulab's own tests, with `meson test`",
          .example = "gpulab self-test sandbox",
          .options = {{.name = "TEST", .target = names.get(), .help = "Only these tests"}},
          .run = [names] { return run_self_test(*names); }};
}

}  // namespace gpulab::cli
