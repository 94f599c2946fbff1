#include "judge/run_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "build/build_warnings.h"
#include "build/program.h"
#include "build/toolchain.h"
#include "judge/progress_meter.h"
#include "session/command_session.h"
#include "session/environment.h"
#include "session/interruption.h"
#include "sim/model/advice.h"
#include "submission/plain_program.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/parallel.h"
#include "support/paths.h"
#include "support/process.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostShownSourceBytes = std::size_t{8} << 20;

bool belongs_to_toolchain(const fs::path& file) {
  return sim::ir::is_library_header(file.native()) || file.native().contains("/lib/gcc/") ||
         is_within(fs::weakly_canonical(file), fs::canonical(build::toolchain().cuda_include)) ||
         is_within(file, data_folder() / "common");
}

std::optional<std::string> own_source(const std::string& path) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent) || belongs_to_toolchain(path)) return std::nullopt;
  return read_file(path, kMostShownSourceBytes);
}

// Names files as the user knows them, and attaches their text.
class SourceNamer {
 public:
  SourceNamer(const submission::PlainProgram& given, Result& result) : result_(result) {
    for (const fs::path& file : given.files) {
      const auto copy = given.origins.find(file);
      add(full_path(file),
          copy != given.origins.end() ? fs::path(copy->second) : file.lexically_normal());
    }
    for (const auto& [copy, origin] : given.origins) add(copy, origin);
  }

  std::string operator()(const std::string& file) {
    const fs::path path = full_path(file);
    const fs::path here = fs::current_path();
    return add(path, is_within(path, here) ? path.lexically_relative(here) : path);
  }

 private:
  static fs::path full_path(const fs::path& file) { return fs::absolute(file).lexically_normal(); }

  const std::string& add(const fs::path& path, const fs::path& name) {
    const auto [entry, is_new] = names_.try_emplace(path, name);
    if (!is_new) return entry->second;
    if (auto text = own_source(path)) result_.sources.push_back({name, name, std::move(*text)});
    return entry->second;
  }

  Result& result_;
  std::map<fs::path, std::string> names_;
};

class Interrupted : public std::exception {};

sim::DeviceOptions device_options_for(const RunOptions& options, const build::Program& program) {
  const auto on_progress =
      [meter = ProgressMeter(options.estimate), &options,
       start = std::chrono::steady_clock::now()](const sim::Progress& now) mutable {
        if (InterruptWatch::signal() != 0) throw Interrupted();
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        const auto line = meter.update(now, elapsed.count());
        if (line && options.on_progress) options.on_progress(*line);
      };
  return {.user_source = own_source,
          .resources = program.kernels,
          .estimate = options.estimate,
          .nan_literals_are_unset = program.nan_literals_are_unset,
          .has_libraries = true,
          .threads = static_cast<unsigned>(usable_cores()),
          .progress = on_progress};
}

Finding finding_for(const Unsupported& lack, SourceNamer& namer) {
  Finding finding{.kind = Kind::unsupported,
                  .message = lack.what(),
                  .notes = {"this is a limit of gpulab, not a fault in the program"}};
  const Location& at = lack.where();
  if (at.line != 0) finding.locations = {{namer(at.file), at.line, at.column}};
  return finding;
}

// Puts together what several processes did: each cause once, and each kernel's launches summed.
class Summary {
 public:
  Summary(Result& result, SourceNamer& namer) : result_(result), namer_(namer) {}

  void add(ServedProcess process) {
    std::vector<Finding>& findings = process.activity.findings;
    try {
      if (process.stopped_by) std::rethrow_exception(process.stopped_by);
    } catch (const Unsupported& lack) {
      findings.insert(findings.begin(), finding_for(lack, namer_));
    } catch (const Interrupted&) {
      result_.program_status = kSignalStatus + InterruptWatch::signal();
    } catch (const std::exception& error) {
      result_.message = error.what();
    }
    const bool is_a_part = !result_.command.empty() && process.command_line != result_.command;
    for (Finding& finding : findings) {
      if (is_a_part && !process.command_line.empty()) {
        finding.notes.push_back(
            fmt::format("in `{}`", printable_line(shorten(process.command_line, 200))));
      }
      (finding.kind == Kind::unsupported ? lacks_ : faults_).add(std::move(finding));
    }
    for (const sim::KernelReport& kernel : process.activity.kernels) {
      const auto same = std::ranges::find_if(result_.kernels, [&](const sim::KernelReport& held) {
        return held.name == kernel.name && held.launched_at.file == kernel.launched_at.file;
      });
      (same != result_.kernels.end() ? *same : result_.kernels.emplace_back()).add(kernel);
    }
    // Each process has a clock of its own, so only the busiest one's is drawn.
    if (process.activity.timeline.spans.size() > result_.timeline.spans.size()) {
      result_.timeline = std::move(process.activity.timeline);
    }
    is_sampled_ = is_sampled_ || process.activity.is_sampled;
    ++result_.cuda_processes;
  }

  void give_verdict() {
    result_.findings.insert_range(result_.findings.begin(), lacks_.all());
    result_.findings.append_range(faults_.all());
    if (std::ranges::any_of(result_.kernels, lacks_lines)) {
      result_.notes.emplace_back(
          "some kernels were built without line tables; to have their faults named by line, clean "
          "the build and run it again under `gpulab exec`");
    }
    if (!lacks_.all().empty()) return;
    const bool is_faulty = has_error(result_.findings);
    if (interruption_of(result_) != 0) {
      result_.message =
          is_faulty ? "" : "the run was interrupted; it had found no error up to then";
    }
    if (!result_.message.empty() && !is_faulty) return;
    result_.outcome = Outcome::graded;
    // A program whose launches were sampled is bound to find its own results wrong.
    result_.passed = !is_faulty && (result_.program_status == 0 || is_sampled_);
    if (!is_faulty) add_speed_notes();
  }

 private:
  static bool lacks_lines(const sim::KernelReport& kernel) {
    return kernel.launched_at.line == 0 && std::ranges::none_of(kernel.lines, [](const auto& one) {
             return one.location.line > 0;
           });
  }

  void add_speed_notes() {
    for (const sim::KernelReport& kernel : result_.kernels) {
      for (Finding& note : sim::speed_notes(kernel)) {
        const bool is_a_librarys = !note.locations.empty() && !note.locations[0].file.empty() &&
                                   belongs_to_toolchain(fs::absolute(note.locations[0].file));
        if (!is_a_librarys) result_.findings.push_back(std::move(note));
      }
    }
  }

  Result& result_;
  SourceNamer& namer_;
  Findings lacks_;
  Findings faults_;
  bool is_sampled_ = false;
};

void add_from_compiler(std::vector<Finding> findings, SourceNamer& namer, Result& result) {
  for (Finding& finding : findings) {
    for (Location& at : finding.locations) at.file = namer(at.file);
  }
  result.findings.append_range(std::move(findings));
}

// `program` is what `run` has built, if anything.
void execute(const build::Program& program, const RunOptions& options, SourceNamer& namer,
             Result& result) {
  Inquest inquest(options.question, options.estimate);
  Command command{.arguments = options.arguments,
                  .environment = simulator_environment(!program.ok())};
  if (program.ok()) command.arguments.insert(command.arguments.begin(), program.executable);
  const TempFolder warnings;
  command.environment.push_back(
      fmt::format("{}={}", build::kWarningsVariable, warnings.path().native()));
  const InterruptWatch watch;
  const auto make_options = [&] {
    sim::DeviceOptions device = device_options_for(options, program);
    device.recorder = inquest.new_recorder();
    return device;
  };
  ServedCommand served = serve_command(command, make_options, std::ref(namer));
  const Exit& exit = served.exit;
  result.program_status = exit.signal != 0 ? kSignalStatus + exit.signal : exit.code;
  add_from_compiler(build::collect_warnings(warnings.path(), own_source), namer, result);
  Summary summary(result, namer);
  for (ServedProcess& process : served.processes) summary.add(std::move(process));
  summary.give_verdict();
  inquest.answer(std::ref(namer), result);
}

Result empty_result() {
  return {.mode = Mode::run,
          .device_name = simulated_device_name(),
          .cuda_version = build::toolchain().cuda_version};
}

}  // namespace

int interruption_of(const Result& result) {
  if (!result.program_status) return 0;
  if (InterruptWatch::signal() != 0) return InterruptWatch::signal();
  return result.program_status == kSignalStatus + SIGINT ? SIGINT : 0;  // only the program had it
}

Result run_program(const RunOptions& options) {
  Result result = empty_result();
  const submission::PlainProgram plain = submission::plain_program(options.files);
  SourceNamer namer(plain, result);
  try {
    const build::Program program =
        options.built != nullptr
            ? *options.built
            : build::build_own_program(plain.files, {.nvcc_args = options.nvcc_args,
                                                     .include_folders = plain.include_folders});
    add_from_compiler(program.findings, namer, result);
    if (program.ok()) {
      execute(program, options, namer, result);
    } else {
      result.outcome = Outcome::compile_error;
      result.compiler_output = program.log;
    }
  } catch (const Unsupported& lack) {
    result.findings = {finding_for(lack, namer)};
  }
  return result;
}

Result exec_command(const RunOptions& options) {
  Result result = empty_result();
  result.command = shell_line(options.arguments);
  SourceNamer namer({}, result);
  execute({}, options, namer, result);
  return result;
}

}  // namespace gpulab::judge
