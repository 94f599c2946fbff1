#include "build/project.h"

#include <fmt/core.h>
#include <link.h>

#include <algorithm>

#include "build/job.h"
#include "build/toolchain.h"
#include "chip/profiles.h"
#include "common/runtime/diversion.h"
#include "sandbox/confined.h"
#include "sandbox/grants.h"
#include "support/errors.h"
#include "support/hash.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::build {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTool = "grader/build/gpulab-tool";
constexpr const char* kKeptCode = ".gpulab/kept";
constexpr const char* kChipCopy = ".gpulab/chip.toml";
constexpr int kCommandNotFound = 127;
// A whole build, which may compile a library too, gets the time of five compilations.
constexpr sandbox::Limits kBuildLimits{
    .cpu_seconds = 600, .idle_seconds = 20, .file_bytes = 512 << 20, .kept_output_bytes = 4 << 20};

// Adds the tools that may lie outside the system's folders, and returns a PATH that finds them.
std::string grant_build_tools(std::vector<fs::path>& readable) {
  std::vector<std::string> folders = {toolchain().nvcc.parent_path(),
                                      toolchain().host_compiler.parent_path()};
  for (const char* name : {"make", "cmake", "ninja"}) {
    const std::optional<fs::path> found = find_on_path(name);
    if (!found) continue;
    const fs::path tool = canonical(*found);
    const fs::path prefix = tool.parent_path().parent_path();
    folders.push_back(tool.parent_path());
    readable.push_back(tool);
    if (prefix == environment_variable("HOME")) continue;
    if (exists(prefix / "lib")) readable.push_back(prefix / "lib");
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(prefix / "share", absent)) {
      if (entry.path().filename().native().starts_with(name)) readable.push_back(entry.path());
    }
  }
  // These come last, as they may have older tools of the same names.
  std::erase_if(folders, [](auto& folder) { return is_among(folder, {"/usr/bin", "/bin"}); });
  folders.insert(folders.end(), {"/usr/bin", "/bin"});
  return join(folders, ":");
}

// The source tree also holds the solutions, so each part is named.
void grant_gpulab_tool(std::vector<fs::path>& readable) {
  readable.insert(readable.end(),
                  {built_file(kTool), built_file(kProgramSupport), built_file(kStandInRuntime),
                   shared_runtime(), data_file("common/runtime"), data_file("chips")});
  if (!is_installed()) readable.push_back(built_file(kBuildTreeMarker));
  // It needs no library that gpulab itself does not.
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* paths) {
        if (*library->dlpi_name == '/') {
          static_cast<std::vector<fs::path>*>(paths)->emplace_back(library->dlpi_name);
        }
        return 0;
      },
      &readable);
}

// What another user cannot reach would have the build run as root, with nothing to hide files.
void require_confinement(const std::vector<fs::path>& readable) {
  const sandbox::Layers& layers = sandbox::available_layers();
  const auto closed = std::ranges::find_if_not(readable, sandbox::is_open_to_others);
  if (layers.landlock || !layers.other_user || closed == readable.end()) return;
  throw Failure(
      fmt::format("this kernel has no Landlock, so the lab's build must run as another user, who "
                  "cannot read {}; install gpulab under /opt",
                  closed->string()));
}

std::vector<InputFile> files_of(const Project& project, const Options& options) {
  std::vector<InputFile> files;
  for (const submission::Source& source : project.sources) {
    const bool is_answer = source.name == project.answer;
    if (!is_answer && source.name == project.answers_place) continue;
    files.push_back({is_answer ? project.answers_place : source.name,
                     (is_answer ? lines_defining(options.defines) : "") + under_its_name(source)});
  }
  files.append_range(project.other_files);  // last, so that no file of a student's replaces one
  return files;
}

Attempt run_build(const Project& project, const std::vector<InputFile>& files,
                  const Options& options) {
  const TempFolder folder = sandbox::make_scratch();
  for (const InputFile& file : files) write_scratch_file(folder / file.name, file.bytes);
  sandbox::Policy policy{.scratch = folder.path(),
                         .readable = {data_file("common/include")},
                         .may_start_programs = true,
                         .limits = kBuildLimits};
  std::vector<std::string> nvcc_flags = options.nvcc_args;
  for (const std::string& flag : flags_for_the_cxx_library())
    nvcc_flags.push_back("-Xcompiler=" + flag);
  Command command{.arguments = {"/bin/sh", "-c", project.command},
                  .environment = {"PATH=" + grant_build_tools(policy.readable),
                                  "CPATH=" + data_file("common/include").native(),
                                  "CXX=" + toolchain().host_compiler.native(),
                                  "CUDAHOSTCXX=" + toolchain().host_compiler.native(),
                                  "NVCC_CCBIN=" + toolchain().host_compiler.native(),
                                  "LDFLAGS=" + join(flags_for_the_cxx_library(), " "),
                                  "NVCC_APPEND_FLAGS=" + join(nvcc_flags, " ")}};
  make_folders(folder / kKeptCode);
  if (options.target == Target::simulator) {
    grant_gpulab_tool(policy.readable);
    // A course's own profile may lie in a closed folder.
    const fs::path profile = is_shipped(chip()) ? fs::path(chip().file) : folder / kChipCopy;
    write_scratch_file(folder / kChipCopy, chip().profile);
    command.environment.insert(
        command.environment.end(),
        {"LD_PRELOAD=" + shared_runtime().filename().native(),
         "LD_LIBRARY_PATH=" + shared_runtime().parent_path().native(),
         fmt::format("{}={}", wire::kToolVariable, built_file(kTool).native()),
         fmt::format("{}={}", kChipVariable, profile.native()),
         fmt::format("{}={}", kProjectVariable, (folder / kKeptCode).native())});
  }
  require_confinement(policy.readable);

  sandbox::Confined build(command, policy);
  const sandbox::Outcome outcome = build.wait();
  sandbox::require_no_time_out(outcome, "the build");
  Attempt attempt{.ok = outcome.ok(), .output = {.log = build.output()}};
  if (outcome.exceeded != sandbox::Limit::none) {
    attempt.limit_passed = outcome.explanation;
  } else if (!attempt.ok) {
    sandbox::require_disk_space(folder.path());
  }
  if (outcome.exit.code == kCommandNotFound) {
    throw Failure("the lab's build needs a program that this machine lacks:\n" +
                  printable(shorten(trim(attempt.output.log), 1000)));
  }
  if (!attempt.ok) return attempt;
  if (!is_regular_file(symlink_status(folder / project.executable))) {
    throw Failure(
        fmt::format("the lab's build, `{}`, leaves no `{}`", project.command, project.executable));
  }
  attempt.output.bytes = read_file(folder / project.executable);
  for (const fs::path& kept : list_files(folder / kKeptCode)) {
    if (kept.extension() != ".fatbin") continue;
    attempt.output.fatbin_hash += hash_hex(read_file(folder / kKeptCode / kept)) + '\n';
  }
  return attempt;
}

Attempt cached_build(const Project& project, const Options& options) {
  const std::vector<InputFile> files = files_of(project, options);
  Hasher key;
  key.add(toolchain().identity).add(project.command).add(project.executable).add(chip().profile);
  key.add(join(sandbox::available_layers().names(), ",")).add(join(options.nvcc_args, "\n"));
  key.add(options.target == Target::gpu ? "gpu" : "simulator");
  for (const char* part : {kTool, kProgramSupport, kStandInRuntime}) {
    key.add(fingerprint(built_file(part)));
  }
  key.add_folder(data_file("common/include")).add_folder(data_file("common/runtime"));
  for (const InputFile& file : files) key.add(file.name.native()).add(file.bytes);
  const Cache cache;
  if (auto cached = cache.load(key.hex())) {
    return {.ok = true, .output = std::move(*cached), .from_cache = true};
  }
  Attempt attempt = run_build(project, files, options);
  if (attempt.ok) cache.store(key.hex(), attempt.output);
  return attempt;
}

}  // namespace

Program build_project(const Project& project, const Options& options) {
  WholeAttempt attempt{cached_build(project, options)};
  for (const std::string_view hash : split_lines(attempt.output.fatbin_hash)) {
    attempt.fatbin_hashes.emplace(hash);
  }
  Context context{.is_answer = true};
  for (const submission::Source& source : project.sources) {
    context.files.try_emplace(std::string(kSourceRoot) + source.name, source.name, source.text);
  }
  Program program = program_from(attempt, context, architecture_of(options));
  program.sources = project.sources;
  program.log = replace_all(program.log, kSourceRoot, "");
  return program;
}

}  // namespace gpulab::build
