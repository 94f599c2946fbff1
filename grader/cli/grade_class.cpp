#include "classroom/grade_class.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <memory>

#include "build/toolchain.h"
#include "classroom/file_set.h"
#include "classroom/moment.h"
#include "classroom/outcome_text.h"
#include "classroom/slurm.h"
#include "cli/answer_options.h"
#include "cli/commands.h"
#include "judge/grade.h"
#include "sandbox/confined.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/parallel.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::cli {
namespace {

struct GradeClassOptions {
  std::string lab;
  std::filesystem::path out;
  classroom::ClassOptions class_options;
  std::string due;
  std::string device = "auto";
  std::string chip;
  int jobs = 0;
  bool slurm = false;
  std::vector<std::string> sbatch_options;
};

// One line that is rewritten on a terminal; elsewhere a line for each tenth.
class ClassProgress {
 public:
  void show(std::size_t done, std::size_t total) {
    const auto now = std::chrono::steady_clock::now();
    if (done == 0 && shown_ != 0) start_ = now;
    const bool is_terminal = isatty(STDERR_FILENO) != 0;
    const std::size_t step = is_terminal ? done : 10 * done / total;
    if (std::exchange(shown_, step) == step) return;
    std::string line = fmt::format("graded {} of {}", done, total);
    if (done > 0 && done < total) {
      const auto left = (now - start_) * (total - done) / done;
      const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(left).count();
      line += fmt::format(", about {}:{:02} left", seconds / 60, seconds % 60);
    }
    fmt::print(stderr, "{}{}", is_terminal ? fmt::format("\r{:<48}", line) : line,
               is_terminal && done < total ? "" : "\n");
  }

 private:
  std::chrono::steady_clock::time_point start_;
  std::size_t shown_ = kNoLimit;
};

// The class is graded against a copy of the lab, which an appeal can still replay after an edit.
classroom::Grader make_class_grader(const course::Course& course, const course::Lab& lab,
                                    const std::string& device, const classroom::Store& store) {
  for (const auto& [path, file] : classroom::grading_course(course, lab)) {
    write_scratch_file(store.scratch() / "course" / path, file.bytes);
  }
  // Everyone gets the same device, so `auto` goes by the course and not by the machine.
  const bool on_gpu =
      device == "auto" ? course.device == course::MarksDevice::gpu : device == "gpu";
  Hasher identity;
  identity.add(read_file(own_executable())).add(build::toolchain().identity);
  identity.add_folder(data_file("chips"));
  return {.program = own_executable(),
          .identity = identity.add_folder(data_file("common")).hex(),
          .course = store.keep(store.scratch() / "course"),
          .lab = lab.name,
          .device = on_gpu ? "gpu" : "sim"};
}

int print_class_outcome(const classroom::ClassOutcome& outcome, const std::filesystem::path& out) {
  fmt::print("{}", classroom::outcome_text(outcome, out));
  const std::string unfinished = classroom::unfinished_business(outcome);
  if (unfinished.empty()) return kPassed;
  std::fflush(stdout);
  throw Failure(unfinished);
}

void check_class_options(GradeClassOptions& options) {
  if (!options.slurm && !options.sbatch_options.empty()) {
    throw Failure("the words after `--` are options for sbatch, and need --slurm");
  }
  if (options.class_options.out_of < 0) throw Failure("--out-of must be above 0");
  if (options.due.empty()) return;
  options.class_options.due = classroom::parse_time(options.due);
  if (!options.class_options.due) {
    throw Failure("--due takes a time with its zone, such as 2027-02-03T23:59-08:00");
  }
}

int run_grade_class(GradeClassOptions& options) {
  check_class_options(options);
  const course::Course course = course::find_course(options.chip);
  const course::Lab lab = course.lab(options.lab);
  if (!std::filesystem::exists(options.class_options.input)) {
    throw Failure("there is no " + options.class_options.input.string());
  }
  const classroom::Store store(options.out);
  const classroom::Grader grader = make_class_grader(course, lab, options.device, store);
  if (const auto why = sandbox::why_unprotected(
          {course.root / "solutions", options.class_options.input, store.out()})) {
    throw Failure(*why);
  }

  const course::Course copy = course::load_course(store.files(grader.course));
  ClassProgress progress;
  bool is_prepared = false;
  const auto on_graded = [&](std::size_t done, std::size_t total) {
    progress.show(done, total);
    if (std::exchange(is_prepared, true)) return;
    // Or every core would start by compiling the same tests.
    judge::prepare(copy, copy.lab(lab.name), {.device = judge::DeviceChoice::sim});
  };
  classroom::LocalRunner local(options.jobs > 0 ? options.jobs : usable_cores());
  classroom::SlurmRunner cluster(store.slurm(), options.sbatch_options, options.jobs);
  classroom::Runner& runner = options.slurm ? static_cast<classroom::Runner&>(cluster) : local;
  return print_class_outcome(classroom::grade_class(copy.lab(lab.name), options.class_options,
                                                    grader, store, runner, on_graded),
                             options.out);
}

}  // namespace

Command grade_class_command() {
  const auto options = std::make_shared<GradeClassOptions>();
  classroom::ClassOptions& inner = options->class_options;
  return {
      .name = "grade-class",
      .summary = "Grade a whole class and fill in its gradebook",
      .example = "gpulab grade-class tiled submissions.zip --gradebook export.csv --out marks",
      .options =
          {
              {"LAB", &options->lab, "The lab, with or without its number", "", true},
              {"INPUT", &inner.input,
               "An LMS's or Gradescope's download, or one folder per student", "", true},
              {"--out", &options->out, "Where everything goes; use it again to resume or regrade",
               "DIR", true},
              {"--gradebook", &inner.gradebook, "Your export or worksheet, as CSV or .xlsx",
               "FILE"},
              {"--column", &inner.column, "The whole title of the column to fill, or to add",
               "TITLE"},
              {"--out-of", &inner.out_of, "Scale marks to this; by default, as the gradebook says",
               "POINTS"},
              {"--due", &options->due, "The deadline, for a Gradescope export", "TIME"},
              {"--adjustments", &inner.adjustments, "In place of DIR/adjustments.toml", "FILE"},
              device_option(options->device, "auto is the simulator, unless course.toml says gpu"),
              chip_option(options->chip),
              {"-j,--jobs", &options->jobs, "Submissions at a time; by default one for each core",
               "N"},
              {"--slurm", &options->slurm, "Run as job arrays; options after -- go to sbatch"},
          },
      .after_dashes = &options->sbatch_options,
      .run = [options] { return run_grade_class(*options); },
  };
}

}  // namespace gpulab::cli
