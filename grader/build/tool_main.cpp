// gpulab-tool FILE COMMAND...: runs one compiler or linker of a build under `gpulab exec`, with its
// command line adjusted. FILE is the tool's executable. See common/runtime/diversion.h.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "build/adjust.h"
#include "build/build_warnings.h"
#include "build/flags.h"
#include "build/job.h"
#include "build/library_headers.h"
#include "build/project.h"
#include "chip/profiles.h"
#include "common/runtime/diversion.h"
#include "support/errors.h"
#include "support/process.h"
#include "support/text.h"

namespace gpulab::build {
namespace {

using Arguments = std::vector<std::string>;

struct ToolRun {
  Exit exit;
  std::string errors;
};

// In a lab's own build of an answer, where nvcc leaves its device code; otherwise empty.
std::string project_folder() { return environment_variable(kProjectVariable); }

Command tool_command(const std::string& tool, Arguments arguments) {
  arguments.insert(arguments.begin(), tool);
  return {.arguments = std::move(arguments),
          .environment = {fmt::format("{}=1", wire::kAdjustedVariable)}};
}

[[noreturn]] void become(const std::string& tool, const Arguments& arguments) {
  setenv(wire::kAdjustedVariable, "1", 1);
  const Command command = tool_command(tool, arguments);
  execv(tool.c_str(), as_c_array(command.arguments).data());
  throw system_failure("cannot run " + tool);
}

// Its errors are held back, in English, since a second try may make them untrue.
ToolRun try_tool(const std::string& tool, const Arguments& arguments) {
  const Descriptor errors = memory_file();
  Command command = tool_command(tool, arguments);
  command.environment.emplace_back("LANGUAGE=C");
  command.descriptors = {{errors.get(), STDERR_FILENO}};
  const Exit exit = Process(command).wait();
  return {exit, read_from_start(errors.get())};
}

int pass_on(const ToolRun& run) {
  write_all(STDERR_FILENO, run.errors);
  return run.exit.signal != 0 ? 1 : run.exit.code;
}

int pass_on_compilation(const ToolRun& run) {
  if (run.exit.ok()) leave_warnings(run.errors);
  return pass_on(run);
}

int compile(const std::string& tool, Arguments arguments, bool is_clang) {
  // Clang starts itself again as `-cc1`, with options of another kind.
  if (!names_source(arguments) || arguments.front().starts_with("-cc1")) become(tool, arguments);
  arguments = adjusted_for_compiler(arguments, is_clang);
  if (!project_folder().empty()) {
    arguments.append_range(host_flags_as_on_x86());
    become(tool, arguments);
  }
  if (isatty(STDERR_FILENO) != 0) arguments.insert(arguments.begin(), "-fdiagnostics-color");
  for (;;) {
    Arguments with_headers = arguments;
    with_headers.append_range(library_header_flags());
    const ToolRun run = try_tool(tool, with_headers);
    if (run.exit.ok() || !supply_missing_header(run.errors)) return pass_on_compilation(run);
  }
}

int link(const std::string& tool, const Arguments& given) {
  if (!project_folder().empty()) become(tool, adjusted_for_answers_linker(given));
  Arguments arguments = adjusted_for_linker(given);
  if (arguments == given) become(tool, given);
  const ToolRun run = try_tool(tool, arguments);
  const auto missing = missing_cuda_calls(parse_diagnostics(run.errors));
  if (run.exit.ok() || missing.empty()) return pass_on(run);

  const TempFolder folder;
  write_scratch_file(folder / "lacks.o",
                     CompilerDriver({}).compile(stand_ins_for(missing), 0).output.bytes);
  arguments.insert(std::ranges::find(arguments, "--push-state"), folder / "lacks.o");
  return pass_on(try_tool(tool, arguments));
}

// The build has not asked for this chip, so its errors would be a puzzle.
int compile_for_chip(const std::string& nvcc, const Arguments& given) {
  if (!project_folder().empty()) become(nvcc, adjusted_for_answers_nvcc(given, project_folder()));
  ToolRun run = try_tool(nvcc, adjusted_for_nvcc(given));
  if (!run.exit.ok() && chip().architecture < kModelledArchitecture) {
    run.errors += fmt::format(
        "gpulab: this was compiled for the {}, which lacks what needs a compute capability above "
        "{}\n",
        chip().name, capability_text(chip().architecture));
  }
  return pass_on_compilation(run);
}

int run_tool(wire::Tool kind, const std::string& tool, const Arguments& arguments) {
  const std::string profile = environment_variable(kChipVariable);
  const ChipInUse in_use(profile.empty() ? default_chip() : chip_named(profile));
  if (kind == wire::Tool::nvcc) return compile_for_chip(tool, arguments);
  if (kind == wire::Tool::linker) return link(tool, arguments);
  return compile(tool, arguments, kind == wire::Tool::clang);
}

}  // namespace
}  // namespace gpulab::build

int main(int argc, char** argv) try {
  if (argc < 3) throw gpulab::Failure("this program is for `gpulab exec` to start");
  return gpulab::build::run_tool(gpulab::wire::tool_at(argv[1]), argv[2], {argv + 3, argv + argc});
} catch (const std::exception& error) {
  std::fputs(("gpulab: " + gpulab::printable(error.what()) + "\n").c_str(), stderr);
  return 2;
}
