#include "build/driver.h"

#include <fmt/core.h>

#include <set>

#include "build/flags.h"
#include "build/library_headers.h"
#include "build/overlap.h"
#include "build/toolchain.h"
#include "sandbox/confined.h"
#include "support/errors.h"
#include "support/hash.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::build {
namespace {

namespace fs = std::filesystem;

constexpr const char* kArraySizesHeader = "common/runtime/array_sizes.h";
constexpr const char* kOutput = "output";

// A private toolchain's GCC may be newer than the machine's, and refuse C that was written for
// that: from C23, `int f();` takes no arguments.
constexpr std::string_view kOldCFlags =
    "-Xcompiler=-std=gnu17,-Wno-error=implicit-function-declaration,-Wno-error=implicit-int,"
    "-Wno-error=int-conversion,-Wno-error=incompatible-pointer-types";

constexpr sandbox::Limits kCompilerLimits{
    .cpu_seconds = 120, .idle_seconds = 20, .file_bytes = 512 << 20, .kept_output_bytes = 4 << 20};

std::vector<fs::path> header_folders(const Options& options) {
  std::vector<fs::path> folders = {data_file("common/include")};
  for (const fs::path& folder : options.include_folders) folders.push_back(absolute(folder));
  return folders;
}

// What nvcc read, but for the toolchain's files and our own wrapper.
std::vector<fs::path> inputs_in(const TempFolder& folder) {
  std::vector<fs::path> read = parse_dependencies(read_file(folder / "inputs"));
  std::erase_if(read, [&](const fs::path& file) {
    return is_within(file, toolchain().cuda_include) || is_within(file, folder.path());
  });
  // A new file beside a source would hide a header that was found further along the search path.
  std::set<fs::path> inputs;
  for (const fs::path& source : read) {
    for (const fs::path& header : read) {
      if (&source == &header || source.extension() == ".cu") {
        inputs.insert(absolute(source.parent_path() / header.filename()));
      }
    }
  }
  return {inputs.begin(), inputs.end()};
}

}  // namespace

CompilerDriver::CompilerDriver(Options options) : options_(std::move(options)) {}

CompilerDriver::CompilerDriver(Options options, std::vector<InputFile> files,
                               std::vector<InputFile> labs_files)
    : options_(std::move(options)), files_(std::move(files)), labs_files_(std::move(labs_files)) {
  for (const fs::path& folder : header_folders(options_)) {
    for (const fs::path& file : list_files(folder)) {
      files_->push_back({"include" / file, read_file(folder / file)});
    }
  }
  for (const char* header : {kCompatibilityHeader, kArraySizesHeader}) {
    files_->push_back({header, read_file(data_file(header))});
  }
  Hasher hasher;
  // A build that could read more must not stand in for one that could not.
  hasher.add(join(sandbox::available_layers().names(), ","));
  for (const InputFile& file : *files_) hasher.add(file.name.native()).add(file.bytes);
  files_hash_ = hasher.hex();
}

CompilerDriver CompilerDriver::linking_device_code() const {
  CompilerDriver driver = *this;
  driver.options_.links_device_code = true;
  return driver;
}

CompilerDriver CompilerDriver::simulating(unsigned architecture) const {
  CompilerDriver driver = *this;
  driver.options_.simulated_architecture = architecture;
  return driver;
}

std::vector<std::string> CompilerDriver::compile_flags(const Unit& unit) const {
  std::vector<std::string> flags = flags_for_compiling(options_);
  if (unit.extension == ".c") flags.insert(flags.begin(), std::string(kOldCFlags));
  flags.push_back(unit.phase);
  flags.insert(flags.end(), unit.flags.begin(), unit.flags.end());
  if (files_) {
    flags.emplace_back("-Iinclude");
  } else {
    for (const fs::path& folder : header_folders(options_)) flags.push_back("-I" + folder.native());
    flags.append_range(library_header_flags());
  }
  return flags;
}

std::string CompilerDriver::text_of(const Unit& unit) const {
  std::string text;
  const auto include = [&](const fs::path& header) {
    text += fmt::format("#include \"{}\"\n", (files_ ? header : data_file(header)).native());
  };
  if (unit.extension == ".cu" || unit.uses_runtime) include(kCompatibilityHeader);
  if (unit.extension == ".cu" && options_.target == Target::simulator) include(kArraySizesHeader);
  return text + unit.text;
}

Attempt CompilerDriver::compile(const Unit& unit, std::size_t number) const {
  if (unit.is_the_labs && !labs_files_.empty()) {
    return CompilerDriver(options_, labs_files_).compile(unit, number);
  }
  Hasher hasher;
  hasher.add(toolchain().identity).add(files_hash_).add(join(compile_flags(unit), "\n"));
  hasher.add(std::to_string(number)).add(unit.extension).add(text_of(unit));
  if (!files_) {
    hasher.add(fs::current_path().native());
    for (const char* name :
         {"CPATH", "CPLUS_INCLUDE_PATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
      hasher.add(environment_variable(name));
    }
  }
  const Cache cache;
  if (auto cached = cache.load(hasher.hex())) {
    return {.ok = true, .output = std::move(*cached), .from_cache = true};
  }
  Inputs inputs;
  Attempt attempt = compile_afresh(unit, number, inputs);
  // A failure may have been the machine's, so it is not kept.
  if (attempt.ok) cache.store(hasher.hex(), attempt.output, inputs);
  return attempt;
}

Attempt CompilerDriver::compile_afresh(const Unit& unit, std::size_t number, Inputs& inputs) const {
  const TempFolder folder = sandbox::make_scratch();
  const std::string name = fmt::format("unit{}{}", number, unit.extension);
  write_scratch_file(folder / name, text_of(unit));

  std::vector<std::string> arguments = compile_flags(unit);
  if (files_) {
    for (const InputFile& file : *files_) write_scratch_file(folder / file.name, file.bytes);
    arguments.insert(arguments.end(), {"--keep", name});
  } else {
    arguments.insert(arguments.end(),
                     {"-MMD", "-MT", "unit", "-MF", folder / "inputs", folder / name});
  }
  const bool has_two_sides = files_ && unit.extension == ".cu" && unit.phase == "-c";
  Attempt attempt = has_two_sides ? run_overlapped(folder, arguments) : run_nvcc(folder, arguments);
  const fs::path fatbin = (folder / name).replace_extension(".fatbin");
  if (exists(fatbin)) attempt.output.fatbin_hash = hash_hex(read_file(fatbin));
  if (attempt.ok && !files_) inputs.files = inputs_in(folder);
  return attempt;
}

Attempt CompilerDriver::link(const std::vector<std::string>& objects,
                             const std::vector<fs::path>& other_inputs) const {
  std::vector<Part> parts;
  for (const std::string& object : objects) parts.push_back({Part::object, object});
  const auto add = [&](Part::Kind kind, const fs::path& file) {
    parts.push_back({kind, read_file(file)});
  };
  for (const fs::path& library : options_.libraries) add(Part::whole_archive, library);
  std::vector<fs::path> inputs = other_inputs;
  if (options_.target == Target::simulator && files_) {
    add(Part::whole_archive, built_file(kStandInRuntime));
  } else if (options_.target == Target::simulator) {
    inputs.push_back(shared_runtime());
  }
  // The user's own libraries may change without our seeing it.
  if (!other_inputs.empty() || names_files_to_link(options_)) return link_afresh(parts, inputs);

  Hasher hasher;
  hasher.add(toolchain().identity).add(files_hash_).add(join(flags_for_linking(options_), "\n"));
  for (const Part& part : parts) hasher.add(std::to_string(part.kind)).add(part.bytes);
  for (const fs::path& input : inputs) hasher.add(fingerprint(input));
  const Cache cache;
  if (auto cached = cache.load(hasher.hex())) {
    return {.ok = true, .output = std::move(*cached), .from_cache = true};
  }
  Attempt attempt = link_afresh(parts, inputs);
  if (attempt.ok) cache.store(hasher.hex(), attempt.output);
  return attempt;
}

Attempt CompilerDriver::link_afresh(const std::vector<Part>& parts,
                                    const std::vector<fs::path>& other_inputs) const {
  const TempFolder folder = sandbox::make_scratch();
  std::vector<std::string> arguments;
  for (const Part& part : parts) {
    const fs::path path =
        folder / fmt::format("part{}.{}", arguments.size(), part.kind == Part::object ? 'o' : 'a');
    write_scratch_file(path, part.bytes);
    // nvcc reorders its arguments, but keeps each -Xlinker list together.
    arguments.push_back(
        part.kind == Part::whole_archive
            ? fmt::format("-Xlinker=--whole-archive,{},--no-whole-archive", path.native())
            : path.native());
  }
  arguments.insert(arguments.end(), other_inputs.begin(), other_inputs.end());
  if (options_.target == Target::simulator) {
    // Told to link no runtime, nvcc would link no device code either. So it finds an empty one.
    write_scratch_file(folder / "libcudart_static.a", "!<arch>\n");
    arguments.push_back("-L" + folder.path().native());
  }
  const std::vector<std::string> flags = flags_for_linking(options_);
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  Attempt attempt = run_nvcc(folder, arguments);
  // Of the driver's library, answers may use this one call. Not every toolkit can link with it.
  if (!attempt.ok && options_.target == Target::gpu &&
      attempt.output.log.contains("cuTensorMapEncodeTiled")) {
    arguments.emplace_back("-lcuda");
    return run_nvcc(folder, arguments);
  }
  return attempt;
}

Attempt CompilerDriver::run_overlapped(const TempFolder& folder,
                                       std::vector<std::string> arguments) const {
  arguments.emplace_back("--dryrun");
  const auto script = overlapped_steps(run_nvcc(folder, arguments).output.log);
  arguments.pop_back();
  return script ? run(folder, {"/bin/sh", "-c", *script}) : run_nvcc(folder, arguments);
}

Attempt CompilerDriver::run_nvcc(const TempFolder& folder,
                                 std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {toolchain().nvcc, "-o", folder / kOutput});
  return run(folder, std::move(arguments));
}

Attempt CompilerDriver::run(const TempFolder& folder, std::vector<std::string> words) const {
  const Command command{.arguments = std::move(words),
                        .environment = {"LC_ALL=C", "TMPDIR=" + folder.path().native()}};
  Attempt attempt;
  if (files_) {
    sandbox::Confined nvcc(
        command, {.scratch = folder.path(), .may_start_programs = true, .limits = kCompilerLimits});
    const sandbox::Outcome outcome = nvcc.wait();
    sandbox::require_no_time_out(outcome, "the compiler");
    attempt.ok = outcome.ok();
    attempt.output.log = nvcc.output();
    if (outcome.exceeded != sandbox::Limit::none) attempt.limit_passed = outcome.explanation;
  } else {
    const Captured result = run_command(command);
    attempt.ok = result.exit.ok();
    attempt.output.log = result.out + result.err;
  }
  if (!attempt.ok && attempt.limit_passed.empty()) sandbox::require_disk_space(folder.path());
  // An option such as --dryrun leaves no output.
  attempt.ok = attempt.ok && exists(folder / kOutput);
  if (attempt.ok) attempt.output.bytes = read_file(folder / kOutput);
  return attempt;
}

void CompilerDriver::require_working_compiler() const {
  Options plain = options_;
  plain.libraries.clear();
  plain.replace_main = false;
  const CompilerDriver driver = files_ ? CompilerDriver(plain, {}) : CompilerDriver(plain);
  Inputs unused;
  Attempt attempt = driver.compile_afresh(
      {.text = "__global__ void kernel() {}\nint main() { kernel<<<1, 1>>>(); }\n"}, 0, unused);
  if (attempt.ok) attempt = driver.link({attempt.output.bytes}, {});
  if (!attempt.ok) {
    throw Failure("nvcc cannot build even an empty program with these options:\n" +
                  printable(shorten(trim(attempt.output.log), 2000)));
  }
}

}  // namespace gpulab::build
