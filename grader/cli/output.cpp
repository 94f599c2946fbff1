#include "cli/output.h"

#include <fcntl.h>

#include <csignal>
#include <exception>
#include <string>

#include "chip/profiles.h"
#include "course/course.h"
#include "report/github.h"
#include "report/json.h"
#include "report/junit.h"
#include "report/result_page.h"
#include "report/terminal.h"
#include "submission/archive.h"
#include "submission/notebook.h"
#include "submission/upload.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace gpulab::cli {
namespace {

namespace fs = std::filesystem;

// Short enough to read, and an editor's terminal can still open them.
judge::Result with_short_paths(judge::Result result) {
  std::error_code ignored;
  const fs::path here = fs::current_path(ignored);
  for (judge::SourceFile& source : result.sources) {
    if (!here.empty() && fs::path(source.path).is_absolute() && is_within(source.path, here)) {
      source.path = fs::path(source.path).lexically_relative(here);
    }
  }
  return result;
}

// `--json matmul.cu` is an easy slip, as the option's value stands just before the answer.
void write_report(const fs::path& file, const std::string& text, const judge::Result& result) {
  const std::string name = file.filename();
  bool is_code = submission::has_unit_name(name) || submission::has_header_name(name) ||
                 submission::has_archive_name(name) || submission::has_notebook_name(name);
  for (const judge::SourceFile& source : result.sources) {
    std::error_code absent;
    is_code = is_code || fs::equivalent(file, source.path, absent);
  }
  if (is_code) throw Failure("will not write a report over `" + file.string() + "`, which is code");
  write_file(file, text);
}

void publish_on_github(const judge::Result& result, std::FILE* terminal) {
  const std::string workspace = environment_variable("GITHUB_WORKSPACE");
  const fs::path root = workspace.empty() ? fs::current_path() : fs::path(workspace);
  std::fputs(report::github_annotations(result, root).c_str(), terminal);
  const std::string summary = environment_variable("GITHUB_STEP_SUMMARY");
  if (summary.empty()) return;
  write_all(open_file(summary, O_WRONLY | O_CREAT | O_APPEND).get(), report::github_summary(result),
            summary);
}

}  // namespace

std::string command_line(const std::vector<std::string>& words) {
  std::error_code absent;
  std::string line = fs::is_regular_file("gpulab", absent) ? "./gpulab" : "gpulab";
  for (const std::string& word : words) line += " " + shell_quote(word);
  return line;
}

std::vector<Option> output_options(OutputOptions& options, judge::Mode mode) {
  std::vector<Option> list = {
      {"-v,--verbose", &options.verbose, "Show every finding and test, not only what to fix next"},
      {"--html", &options.html, "Write a page with pictures of the output, memory and time",
       "FILE"},
      {"--json", &options.json, "Write the whole result as JSON", "FILE"},
  };
  list.push_back({"--junit", &options.junit, "Write JUnit XML", "FILE"});
  if (mode != judge::Mode::run) {
    list.push_back(
        {"--gradescope", &options.gradescope, "Write Gradescope's results.json", "FILE"});
  }
  list.push_back({"--github", &options.github, "Write GitHub Actions annotations and a summary"});
  return list;
}

int publish(const judge::Result& result, const OutputOptions& options, std::FILE* terminal) {
  // Whoever can see a workflow's annotations can read its log too.
  const judge::Result shown =
      with_short_paths(options.github ? judge::student_view(result) : result);
  const auto detail = options.verbose ? report::Detail::full : report::Detail::brief;
  const std::string text =
      report::terminal_report(shown, report::style_for(terminal), detail, options.hint_command);

  // The files come first, since a closed pipe ends us; and one that fails does not stop the rest.
  std::string errors;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const std::exception& error) {
      errors += "error: " + printable(error.what()) + "\n";
    }
  };
  const auto write = [&](const fs::path& file, std::string (*render)(const judge::Result&)) {
    if (!file.empty()) attempt([&] { write_report(file, render(result), result); });
  };
  write(options.json, report::to_json);
  write(options.html, report::result_page);
  write(options.junit, report::junit_xml);
  write(options.gradescope, report::gradescope_json);
  std::fputs(text.c_str(), terminal);
  if (options.github) attempt([&] { publish_on_github(result, terminal); });
  std::fflush(terminal);
  std::fputs(errors.c_str(), stderr);
  return errors.empty() ? judge::exit_status(result) : kCouldNot;
}

int publish_outcome(judge::Mode mode, const std::function<judge::Result()>& find_result,
                    const OutputOptions& options, std::FILE* terminal) {
  judge::Result result{.mode = mode};
  try {
    result = find_result();
  } catch (const Refusal& refusal) {
    result.outcome = judge::Outcome::refused;
    result.message = refusal.what();
  } catch (const std::exception& error) {
    result.message = error.what();
  }
  return publish(result, options, terminal);
}

int publish_run(judge::Result (*run)(const judge::RunOptions&), judge::RunOptions options,
                const std::string& chip_name, const OutputOptions& output) {
  options.on_progress = [](const std::string& line) { std::fputs((line + "\n").c_str(), stderr); };
  int interruption = 0;
  const auto run_it = [&] {
    const ChipInUse in_use(chip_name.empty() ? course::find_course().chosen_chip()
                                             : chip_named(chip_name));
    judge::Result result = run(options);
    if (!chip().is_measured && !result.kernels.empty()) {
      result.notes.push_back(note_on_times(timed_chip()));
    }
    interruption = judge::interruption_of(result);
    if (result.program_status) std::fputc('\n', stderr);  // its last line may have no end
    return result;
  };
  const int status = publish_outcome(judge::Mode::run, run_it, output, stderr);
  if (interruption != 0) std::raise(interruption);  // so that a shell's loop stops too
  return status;
}

}  // namespace gpulab::cli
