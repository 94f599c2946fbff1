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

Program build_sources(const std::vector<Source>& sources, Job job, const Options& options) {
  for (const Source& source : sources) {
    job.context.files.try_emplace(std::string(kSourceRoot) + source.name, source.name, source.text);
  }
  Program program = run_job(job, CompilerDriver(options, stock_of(sources)));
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
  const std::string defines = lines_defining(options.defines);
  for (const std::string& name : submission.units) {
    const bool is_c = !job.units.empty() && name.ends_with(".c");
    job.units.push_back({is_c ? ".c" : ".cu",
                         fmt::format("{}#include \"answer/{}\"\n", defines, name),
                         {"-Ianswer"}});
    if (options.count_host_steps) {
      job.units.back().flags.emplace_back("-Xcompiler=-fsanitize-coverage=trace-pc");
    }
  }
  if (!answer.adapter.empty()) job.objects.push_back(compile_adapter(answer, options));

  Program program = build_sources(submission.sources, job, options);
  if (program.ok() || submission.edited_headers.empty()) return program;
  std::vector<Source> as_edited = submission.sources;
  for (Source& source : as_edited) {
    for (const Source& edited : submission.edited_headers) {
      if (edited.name == source.name) source = edited;
    }
  }
  return build_sources(as_edited, job, options);
}

std::string source_name(std::string_view path) {
  return std::string(path.substr(path.starts_with(kSourceRoot) ? kSourceRoot.size() : 0));
}

}  // namespace gpulab::build
