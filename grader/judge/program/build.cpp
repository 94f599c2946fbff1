#include "judge/program/build.h"

#include "build/project.h"
#include "judge/answer.h"
#include "support/errors.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

build::Program run_labs_build(const course::Lab& lab, const course::Program& how,
                              const submission::Submission& answer, const build::Options& options) {
  build::Project project{.command = how.build,
                         .executable = how.executable,
                         .sources = answer.sources,
                         .answer = answer.units.front(),
                         .answers_place = lab.file};
  for (const std::filesystem::path& file : how.files) {
    project.other_files.push_back({file, read_file(lab.folder / file)});
  }
  return build::build_project(project, options);
}

build::Program build_as_told(const course::Lab& lab, const course::Program& how,
                             const submission::Submission& answer, build::Options options) {
  if (!how.build.empty()) return run_labs_build(lab, how, answer, options);
  options.nvcc_args.insert_range(options.nvcc_args.begin(), build::for_answers_folder(how.flags));
  options.count_host_steps = options.target == build::Target::simulator;
  if (options.count_host_steps) options.libraries.push_back(built_file(build::kProgramSupport));
  return build::build_answer({answer}, options);
}

}  // namespace

build::Program build_whole_program(const course::Lab& lab, const course::Program& how,
                                   const submission::Submission& answer,
                                   const build::Options& options) {
  build::Program program = build_as_told(lab, how, answer, options);
  if (program.ok() || options.target == build::Target::gpu || !exists(lab.solution())) {
    return program;
  }
  // A broken Makefile, or a library that this compiler refuses, is no fault of the student's.
  const submission::Submission solution = load_answer(lab, {lab.solution()}, true);
  if (solution.sources == answer.sources || build_as_told(lab, how, solution, {}).ok()) {
    return program;
  }
  // The solution's log may quote it, and a student may read this.
  throw Failure("the lab's own solution does not build either. For this answer, the build said:\n" +
                printable(shorten(trim(program.log), 2000)));
}

}  // namespace gpulab::judge
