#include "judge/verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "course/answer_key.h"
#include "course/skeleton.h"
#include "judge/plan.h"
#include "judge/trials.h"
#include "judge/workers.h"
#include "support/files.h"
#include "support/parallel.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

namespace fs = std::filesystem;
using course::Lab;

struct Tried {
  Check check;
  double score = 0;
};

Check check_skeleton_text(const Lab& lab, bool fix) {
  Check check{shown(lab.skeleton()), "matches the solution"};
  const std::string wanted = course::skeleton_of(lab);
  if (fs::exists(lab.skeleton()) &&
      replace_all(read_file(lab.skeleton()), "\r\n", "\n") == wanted) {
    return check;
  }
  if (fix) {
    write_file(lab.skeleton(), wanted);
    check.claim = "was written anew from the solution";
  } else {
    check.problems = {"it differs; `gpulab verify --fix` writes it anew"};
  }
  return check;
}

Check check_guidance(const Lab& lab) {
  Check check{shown(lab.folder), "has a handout and hints"};
  if (!fs::exists(lab.handout())) check.problems.emplace_back("README.md is missing");
  std::vector<std::string> keys = {
      "start",          "speed",      "gate",       "compile-error", "out-of-bounds",
      "uninitialized",  "race",       "barrier",    "missing-sync",  "wrong-side",
      "use-after-free", "misaligned", "bad-launch", "leak",          "api-error",
      "hang",           "crash",      "arithmetic", "overlap"};
  // The causes of lost time lie between the compiler's kinds and a grading's.
  for (auto kind = std::to_underlying(Kind::uncoalesced);
       kind < std::to_underlying(Kind::technique); ++kind) {
    keys.push_back(name_of(Kind{kind}));
  }
  keys.append_range(lab.row_names());
  for (const auto& [key, hints] : lab.hints) {
    if (std::find(keys.begin(), keys.end(), key) == keys.end()) {
      check.problems.push_back(fmt::format("no failure is called `{}`, so its hints never show{}",
                                           key, did_you_mean(key, keys)));
    }
  }
  if (course::hints_for(lab, {"start"}).empty()) {
    check.problems.emplace_back("lab.toml has no `start` under [hints]");
  }
  return check;
}

Check check_answer_key(const Lab& lab) {
  return {shown(lab.answer_key()), "answers each question of the handout",
          course::problems_with_key(read_file(lab.handout()), read_file(lab.answer_key()))};
}

Result result_of(const course::Course& course, const Lab& lab, const Trial& trial,
                 DeviceChoice device) {
  GradeOptions options = trial.options;
  options.device = device;
  if (trial.shortcut) {
    GradeOptions fewer = options;
    fewer.scope.needs_test = [&](const TestResult& test, std::span<const Record> earlier) {
      const NeedsTest& in_any_case = options.scope.needs_test;
      return (!in_any_case || in_any_case(test, earlier)) && trial.shortcut(test, earlier);
    };
    Result brief = grade(course, lab, {trial.file}, fewer);
    if (brief.outcome != Outcome::graded) return brief;
    if (trial.is_proof(brief) && trial.problems_with(brief).empty()) return brief;
  }
  return grade(course, lab, {trial.file}, options);
}

Tried run_trial(const course::Course& course, const Lab& lab, const Trial& trial,
                DeviceChoice device) {
  const Result result = result_of(course, lab, trial, device);
  Check check{shown(trial.file), trial.claim};
  if (result.outcome == Outcome::graded) {
    check.problems = trial.problems_with(result);
    return {check, points(result).score};
  }
  check.problems = faults_of(result);
  check.problems.insert(check.problems.begin(), result.message);
  check.is_our_failure = result.outcome == Outcome::not_graded;
  return {check};
}

void compare_stages(double score_before, Tried& stage) {
  if (!stage.check.problems.empty()) return;
  stage.check.claim += fmt::format(": {:g} against {:g}", stage.score, score_before);
  if (stage.score <= score_before) stage.check.problems = {"this stage adds no points"};
}

}  // namespace

void verify(const course::Course& course, const Lab& lab, const VerifyOptions& options,
            const std::function<void(const Check&)>& report) {
  if (!fs::exists(lab.solution())) {
    throw course::CourseError(shown(lab.solution()) + " is missing; only staff can verify a lab");
  }
  report(check_guidance(lab));
  if (fs::exists(lab.answer_key()) && fs::exists(lab.handout())) report(check_answer_key(lab));
  report(check_skeleton_text(lab, options.fix));
  const std::vector<Trial> trials = trials_of(lab);
  plan_tests(lab, build_suites(lab, true));

  // A course that wants measured times would leave speed pending, and so unverified.
  course::Course modelled = course;
  modelled.device = course::MarksDevice::any;
  try {
    prepare(modelled, lab);
  } catch (const Failure&) {
    // Nothing can be graded against this solution. On its own, it shows why.
    for (const course::SpeedCase& speed_case : lab.speed_cases) {
      const Problems faults = faults_of(grade(modelled, lab, {lab.solution()},
                                              {.mode = Mode::check,
                                               .device = DeviceChoice::sim,
                                               .is_own_work = true,
                                               .only_test = speed_case.test}));
      if (!faults.empty()) return report({shown(lab.solution()), "earns full marks", faults});
    }
    throw;
  }

  auto trial = trials.begin();
  double stage_score = 0;
  const auto take = [&](Tried tried) {
    if ((trial++)->is_stage) compare_stages(std::exchange(stage_score, tried.score), tried);
    report(tried.check);
  };
  run_in_order(
      trials.size(),
      [&](std::size_t i) { return run_trial(modelled, lab, trials[i], options.device); }, take,
      options.jobs > 0 ? options.jobs : usable_cores());
}

}  // namespace gpulab::judge
