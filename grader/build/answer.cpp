#include <fmt/core.h>

#include <algorithm>

#include "build/job.h"
#include "build/program.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::build {
namespace {

using submission::Source;

std::vector<InputFile> stock_of(const std::vector<Source>& sources) {
  std::vector<InputFile> files;
  files.reserve(sources.size());
  for (const Source& source : sources) {
    files.push_back({"answer/" + source.name, under_its_name(source)});
  }
  return files;
}

// The adapter sees only the lab's headers, so no student can change it and one object serves every
// answer.
std::string compile_adapter(const Answer& answer, Options options) {
  options.nvcc_args.clear();
  const Attempt attempt =
      CompilerDriver(options, stock_of(answer.submission.lab_headers))
          .compile(
              {.extension = ".cpp", .text = answer.adapter, .flags = {"-Ianswer", "-std=c++20"}},
              0);
  if (!attempt.ok) {
    throw Failure("cannot compile the lab's header with the harness:\n" +
                  printable(attempt.output.log));
  }
  return attempt.output.bytes;
}

// Whether no file of the student's can change what the lab's source `name` compiles to.
bool is_the_labs_alone(const std::string& name, const submission::Submission& answer) {
  const auto is_the_labs = [&](const Source& source) {
    return std::ranges::contains(answer.lab_files, source.name, &Source::name);
  };
  if (!is_the_labs({name})) return false;
  return std::ranges::all_of(answer.sources, [&](const Source& source) {
    const std::string quoted = std::filesystem::path(source.name).filename().native() + '"';
    return is_the_labs(source) || std::ranges::none_of(answer.lab_files, [&](const Source& other) {
             return other.text.contains('"' + quoted) || other.text.contains('/' + quoted);
           });
  });
}

Unit answers_unit(const std::string& name, const submission::Submission& answer,
                  const Options& options) {
  Unit unit{
      .text = fmt::format("{}#include \"answer/{}\"\n", lines_defining(options.defines), name),
      .flags = {"-Ianswer"},
      .is_the_labs = is_the_labs_alone(name, answer)};
  if (name != answer.units.front() && name.ends_with(".c")) unit.extension = ".c";
  // A student's .cpp file may well hold kernels.
  if (unit.is_the_labs && name.ends_with(".cpp")) unit.extension = ".cpp";
  if (options.count_host_steps) unit.flags.emplace_back("-Xcompiler=-fsanitize-coverage=trace-pc");
  return unit;
}

Program build_sources(const std::vector<Source>& sources, const std::vector<Source>& lab_files,
                      Job job, const Options& options) {
  for (const Source& source : sources) {
    job.context.files.try_emplace(std::string(kSourceRoot) + source.name, source.name, source.text);
  }
  Program program = run_job(job, CompilerDriver(options, stock_of(sources), stock_of(lab_files)));
  program.sources = sources;
  program.log = replace_all(program.log, kSourceRoot, "");
  return program;
}

}  // namespace

std::string under_its_name(const Source& source) {
  return fmt::format("#line 1 \"{}{}\"\n{}\n", kSourceRoot, source.name, source.text);
}

std::string lines_defining(const std::vector<std::string>& defines) {
  std::string lines;
  for (std::string define : defines) {
    lines += "#define " + define.replace(define.find('='), 1, " ") + "\n";
  }
  return lines;
}

Program build_answer(const Answer& answer, const Options& options) {
  const submission::Submission& submission = answer.submission;
  Job job{.context = {.entry_points = answer.entry_points, .is_answer = true}};
  for (const std::string& name : submission.units) {
    job.units.push_back(answers_unit(name, submission, options));
  }
  if (!answer.adapter.empty()) job.objects.push_back(compile_adapter(answer, options));

  Program program = build_sources(submission.sources, submission.lab_files, job, options);
  if (program.ok() || submission.edited_headers.empty()) return program;
  std::vector<Source> as_edited = submission.sources;
  for (Source& source : as_edited) {
    for (const Source& edited : submission.edited_headers) {
      if (edited.name == source.name) source = edited;
    }
  }
  return build_sources(as_edited, {}, job, options);
}

std::vector<std::string> for_answers_folder(std::vector<std::string> flags) {
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (!flags[i].starts_with("-I")) continue;
    const std::size_t start = flags[i] == "-I" && i + 1 < flags.size() ? 0 : 2;
    std::string& word = start == 0 ? flags[++i] : flags[i];
    if (word[start] != '/') word.insert(start, "answer/");
  }
  return flags;
}

std::string source_name(std::string_view path) {
  return std::string(path.substr(path.starts_with(kSourceRoot) ? kSourceRoot.size() : 0));
}

}  // namespace gpulab::build
