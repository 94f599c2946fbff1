#include <memory>

#include "cli/answer_options.h"
#include "cli/commands.h"
#include "cli/output.h"

namespace gpulab::cli {
namespace {

struct GradeCommandOptions {
  AnswerOptions answer;
  OutputOptions output;
  bool student_view = false;
};

judge::Result grade_answer(const GradeCommandOptions& options) {
  const course::Course course = course::find_course();
  const judge::Result result =
      judge::grade(course, course.lab(options.answer.lab), options.answer.files,
                   options.answer.grade_options(judge::Mode::grade));
  return options.student_view ? judge::student_view(result) : result;
}

}  // namespace

Command grade_command() {
  auto options = std::make_shared<GradeCommandOptions>();
  const std::vector<Option> for_staff = {
      {"--student-view", &options->student_view, "Leave out what a student may not see"},
      {"--void", &options->answer.grading.void_tests, "Count this test against nobody", "NAME"}};
  return {
      .name = "grade",
      .summary = "Score an answer on the public and the hidden tests",
      .example = "gpulab grade tiled solutions/05-tiled/matmul.cu",
      .options = concatenated({answer_options(options->answer, judge::Mode::grade), for_staff,
                               replay_options(options->answer), output_options(options->output)}),
      .run = [options] {
        return publish_outcome(
            judge::Mode::grade, [&] { return grade_answer(*options); }, options->output);
      }};
}

}  // namespace gpulab::cli
