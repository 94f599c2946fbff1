#include "judge/grade.h"

#include <fmt/core.h>

#include "chip/profiles.h"
#include "judge/grading.h"
#include "judge/replay.h"
#include "judge/single_case.h"
#include "judge/speed.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

namespace fs = std::filesystem;

void note_tests_left_out(Grading& grading) {
  std::vector<std::string> names;
  for (const PlannedTest& test : grading.tests_for(Device::gpu)) names.push_back(test.name);
  if (names.empty()) return;
  grading.result.notes.push_back("not run, for want of a GPU: " + join(names, ", "));
}

// With no speed case, reports show the kernels and the timeline that techniques are counted on.
void show_counted_work(const course::Lab& lab, const std::vector<Record>& records, Result& result) {
  if (!lab.speed_cases.empty() || lab.techniques.empty()) return;
  for (const Record& record : records) {
    const TestResult& test = record.result;
    if (test.verdict != Verdict::passed ||
        !is_counted_for(lab, lab.techniques.front(), test.name, test.hidden)) {
      continue;
    }
    result.kernels = record.kernels();
    result.timeline = record.timeline();
  }
}

void run_every_test(Grading& grading) {
  if (!grading.set_up()) return;
  const std::vector<Reference> references = timed_references(grading);
  grading.subject.kernel_work = kernel_work_of(grading.lab, references);
  grading.samples = early_samples(grading, references);
  std::vector<Record> records = grading.run_on_simulator(grading.tests_for(Device::sim));
  if (grading.options.scope.needs_traces) explain_failures(grading.subject, grading.tests, records);
  const std::vector<SpeedEvidence> evidence = time_answer(grading, references, records);
  if (!grading.card) note_tests_left_out(grading);
  grading.result.hidden_tests_remain = grading.options.mode == Mode::check;
  score(grading.lab, records, evidence, grading.result);
  explain_speed(grading, references, records, evidence);
  show_counted_work(grading.lab, records, grading.result);
  grading.result.outcome = Outcome::graded;
}

std::vector<Reference> prepared_references(const course::Course& course, const course::Lab& lab,
                                           bool with_hidden) {
  const ChipInUse in_use(timed_chip(course.chosen_chip()));
  return reference_figures(lab, plan_tests(lab, build_suites(lab, with_hidden)));
}

void leave_ungraded(Result& result, std::string why) {
  result.outcome = Outcome::not_graded;
  result.message = std::move(why);
  result.passed = false;
  result.rubric.clear();
  result.failures.clear();
  result.speed.reset();
  result.speed_cases.clear();
  result.slowdown.reset();
}

}  // namespace

Result grade(const course::Course& course, const course::Lab& lab,
             const std::vector<fs::path>& paths, const GradeOptions& options) {
  Result result{.mode = options.mode, .lab = lab.name, .title = lab.title};
  try {
    const ChipInUse in_use(course.chosen_chip(options.chip));
    Grading grading(course, lab, paths, options, result);
    if (options.runs_every_test()) {
      run_every_test(grading);
    } else {
      run_single_case(grading);
    }
    grading.drop_labs_sources();
  } catch (const Refusal& refusal) {
    result.outcome = Outcome::refused;
    result.message = refusal.what();
    result.rubric = empty_rubric(lab, "needs a usable answer");
  } catch (const Unsupported& lack) {
    const Location& at = lack.where();
    leave_ungraded(result, at.line > 0 ? fmt::format("{}:{}: {}", at.file, at.line, lack.what())
                                       : lack.what());
  } catch (const std::exception& error) {
    leave_ungraded(result, error.what());
  }
  return result;
}

void prepare(const course::Course& course, const course::Lab& lab, const GradeOptions& options) {
  prepared_references(course, lab, options.mode == Mode::grade);
  if (options.mode == Mode::grade && options.seed.empty()) course::secret_seed(course, lab);
}

void record_reference(const course::Course& course, const course::Lab& lab,
                      const fs::path& folder) {
  write_recording(lab, prepared_references(course, lab, false), folder);
}

}  // namespace gpulab::judge
