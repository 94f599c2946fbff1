#include "judge/run_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>

#include "build/program.h"
#include "build/toolchain.h"
#include "judge/progress_meter.h"
#include "session/session.h"
#include "sim/model/metrics.h"
#include "support/files.h"
#include "support/parallel.h"
#include "support/paths.h"
#include "support/process.h"

namespace gpulab::judge {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostShownSourceBytes = std::size_t{8} << 20;

bool belongs_to_toolchain(const fs::path& file) {
  const std::string& path = file.native();
  return path.find("/include/c++/") != std::string::npos ||
         path.find("/usr/include/") != std::string::npos ||
         path.find("/lib/gcc/") != std::string::npos ||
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
  SourceNamer(const std::vector<fs::path>& given, Result& result) : result_(result) {
    for (const fs::path& file : given) add(full_path(file), file.lexically_normal());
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

// Ctrl-C reaches the program too, and ends it. We stay, to say what has been found so far.
class InterruptWatch {
 public:
  InterruptWatch() : before_(std::signal(SIGINT, [](int /*number*/) { has_come_ = true; })) {
    has_come_ = false;
    if (before_ == SIG_IGN) std::signal(SIGINT, SIG_IGN);
  }
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch() { std::signal(SIGINT, before_); }

  static bool has_come() { return has_come_; }

 private:
  static inline std::atomic<bool> has_come_ = false;
  void (*before_)(int);
};

sim::DeviceOptions device_options_for(const RunOptions& options) {
  const auto on_progress =
      [meter = ProgressMeter(options.estimate), &options,
       start = std::chrono::steady_clock::now()](const sim::Progress& now) mutable {
        if (InterruptWatch::has_come()) throw Interrupted();
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        const auto line = meter.update(now, elapsed.count());
        if (line && options.on_progress) options.on_progress(*line);
      };
  return {.user_source = own_source,
          .estimate = options.estimate,
          .has_libraries = true,
          .threads = static_cast<unsigned>(usable_cores()),
          .progress = on_progress};
}

// Returns whether any of it was sampled.
bool take_activity(Session& session, Result& result) {
  sim::Activity activity = session.take_activity();
  result.findings.insert(result.findings.end(), activity.findings.begin(), activity.findings.end());
  result.kernels = std::move(activity.kernels);
  return activity.is_sampled;
}

int run_to_the_end(Session& session, const RunOptions& options) {
  Process process(session.command(options.arguments));
  const Exit exit = session.serve_to_the_end(process);
  return exit.signal != 0 ? kSignalStatus + exit.signal : exit.code;
}

void execute(const build::Program& program, const RunOptions& options, SourceNamer& namer,
             Result& result) {
  Session session(program, device_options_for(options), std::ref(namer));
  const InterruptWatch watch;
  try {
    result.program_status = run_to_the_end(session, options);
  } catch (const Interrupted&) {
    result.program_status = kInterruptedStatus;
  } catch (const Unsupported&) {
    take_activity(session, result);
    throw;
  }
  // A program whose launches were sampled is bound to find its own results wrong.
  const bool is_sampled = take_activity(session, result);
  if (result.program_status == kInterruptedStatus && !has_error(result.findings)) {
    result.message = "the run was interrupted; it had found no error up to then";
    return;
  }
  result.outcome = Outcome::graded;
  result.passed = !has_error(result.findings) && (result.program_status == 0 || is_sampled);
  if (has_error(result.findings)) return;
  for (const sim::KernelReport& kernel : result.kernels) {
    for (Finding& note : sim::speed_notes(kernel)) {
      const bool is_a_librarys =
          !note.locations.empty() && belongs_to_toolchain(fs::absolute(note.locations[0].file));
      if (!is_a_librarys) result.findings.push_back(std::move(note));
    }
  }
}

}  // namespace

Result run_program(const RunOptions& options) {
  Result result{.mode = Mode::run,
                .device_name = simulated_device_name(),
                .cuda_version = build::toolchain().cuda_version};
  SourceNamer namer(options.files, result);
  try {
    const build::Program program =
        build::build_own_program(options.files, {.nvcc_args = options.nvcc_args});
    result.findings = program.findings;
    for (Finding& finding : result.findings) {
      for (Location& at : finding.locations) at.file = namer(at.file);
    }
    if (program.ok()) {
      execute(program, options, namer, result);
    } else {
      result.outcome = Outcome::compile_error;
      result.compiler_output = program.log;
    }
  } catch (const Unsupported& lack) {
    Finding finding{.kind = Kind::unsupported,
                    .message = lack.what(),
                    .notes = {"this is a limit of gpulab, not a fault in the program"}};
    if (lack.where().line != 0)
      finding.locations = {{namer(lack.where().file), lack.where().line, lack.where().column}};
    result.findings.insert(result.findings.begin(), std::move(finding));
    result.outcome = Outcome::not_graded;
  }
  return result;
}

}  // namespace gpulab::judge
