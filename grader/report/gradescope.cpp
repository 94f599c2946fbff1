#include "report/gradescope.h"

#include <fmt/core.h>

#include "report/diagnostics.h"
#include "report/terminal.h"
#include "report/wording.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

constexpr std::size_t kGradescopeOutputBytes = 50'000;
constexpr std::string_view kStaffWillRerun = "not graded; staff will rerun";

std::string gradescope_output(const judge::RubricRow& row, const judge::Result& view) {
  std::string text = row.detail.empty() ? "" : printable(row.detail) + "\n";
  if (row.category != judge::Category::correctness) return text;
  for (const judge::TestResult& test : view.tests) {
    if (test.group != row.name) continue;
    text += fmt::format("{}: {}{}\n", name_of(test.verdict), printable_line(test.name),
                        test.hidden ? " (hidden)" : "");
    if (test.verdict == judge::Verdict::failed) text += explain_test(test, view) + "\n";
  }
  return shorten(text, kGradescopeOutputBytes);
}

}  // namespace

GradescopeResults gradescope_results(const judge::Result& result) {
  // Gradescope shows nothing of a file without a score, so even this one has a 0. The cause may
  // name the staff's files, and stays in the log that only they see.
  if (result.outcome == judge::Outcome::not_graded) {
    return {.output = fmt::format("{}\n\nThe grader could not do its job. This is no verdict on "
                                  "your code, and the 0 shown here is not your mark.\n",
                                  kStaffWillRerun)};
  }
  const judge::Result view = view_to_return(result);
  GradescopeResults results{.score = judge::points(view).score};
  if (judge::exit_status(view) == 2) results.output = fmt::format("partly {}\n\n", kStaffWillRerun);
  results.output += shorten(feedback_text(result), kGradescopeOutputBytes);
  for (const judge::RubricRow& row : view.rubric) {
    results.tests.push_back(
        {.number = std::to_string(results.tests.size() + 1),
         .name = name_of(row.category) + ": " + printable_line(row.name),
         .score = row.score,
         .max_score = row.max_score,
         .status = row.standing == judge::Standing::earned ? "passed" : "failed",
         .output = gradescope_output(row, view)});
  }
  for (const judge::RubricRow& row : view.rubric) {
    const judge::Speed* speed = judge::speed_in(view, row);
    if (!view.passed || speed == nullptr) continue;
    const std::string name = view.speed_cases.size() > 1 ? ", " + printable_line(row.name) : "";
    results.leaderboard.push_back({fmt::format("Time over the reference's{} ({})", name,
                                               speed->measured ? "measured" : "modelled"),
                                   speed->ratio});
  }
  return results;
}

}  // namespace gpulab::report
