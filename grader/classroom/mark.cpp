#include "classroom/mark.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace gpulab::classroom {
namespace {

constexpr std::size_t kLongestConcern = 300;

Status status_of(const judge::Result& result) {
  if (result.outcome == judge::Outcome::refused) return Status::unusable;
  const bool failed = result.outcome == judge::Outcome::not_graded || judge::is_incomplete(result);
  return failed ? Status::not_graded : Status::graded;
}

std::optional<double> score_of(const judge::Result& result) {
  if (status_of(result) != Status::graded) return std::nullopt;
  return judge::points(result).score;
}

// A zero for the whole lab is the kind of mark that gets appealed, so it is listed too.
std::string concern_about(const judge::Result& result) {
  if (result.outcome == judge::Outcome::compile_error) return "scores 0: it does not compile";
  for (const judge::RubricRow& row : result.rubric) {
    const bool is_open =
        row.standing == judge::Standing::pending || row.standing == judge::Standing::inconclusive;
    if (is_open && result.message.empty()) return row.name + " could not be judged: " + row.detail;
  }
  // The rest of a message is advice for the student.
  const bool is_ours = result.outcome == judge::Outcome::not_graded;
  return result.message.substr(0, is_ours ? kLongestConcern : result.message.find('\n'));
}

std::string brief(std::string_view text) {
  constexpr std::size_t kLongest = 160;
  return shorten(text.substr(0, text.find('\n')), kLongest);
}

// What cost points or drew a warning, under names that say what to teach again.
Mark::Troubles causes_in(const judge::Result& result) {
  Mark::Troubles causes;
  for (const Finding& finding : result.findings) {
    if (finding.severity == Severity::note) continue;
    const int line = finding.locations.empty() ? 0 : finding.locations.front().line;
    causes.emplace(
        name_of(finding.kind),
        brief(line > 0 ? fmt::format("line {}: {}", line, finding.message) : finding.message));
  }
  for (const judge::TestResult& test : result.tests) {
    if (test.verdict != judge::Verdict::failed || has_error(test.findings)) continue;
    causes.emplace(fmt::format("fails \"{}\"", test.group.empty() ? test.name : test.group),
                   brief(test.message));
  }
  for (const judge::RubricRow& row : result.rubric) {
    const bool lost =
        row.standing == judge::Standing::missed || row.standing == judge::Standing::partial;
    if (lost && row.category == judge::Category::technique) {
      causes.emplace(fmt::format("missed \"{}\"", row.name), brief(row.detail));
    } else if (lost && row.category == judge::Category::speed) {
      const Finding cause =
          result.slowdown.value_or(Finding{.kind = Kind::speed, .message = row.detail});
      causes.emplace(cause.kind == Kind::speed ? "slow" : "slow: " + name_of(cause.kind),
                     brief(cause.message));
    }
  }
  return causes;
}

}  // namespace

std::string_view status_name(Status status) {
  constexpr std::array<std::string_view, 4> kNames = {"graded", "missing", "unusable",
                                                      "not graded"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string Mark::staff_entry() const {
  if (staff_mark.empty()) return "staff's comment";
  return "staff's mark " + printable_line(staff_mark) + (has_staff_text ? " and comment" : "");
}

Mark mark_from_results(Student student, const judge::Result& raw, const judge::Result& counted) {
  Mark mark{.student = std::move(student),
            .status = status_of(counted),
            .raw = score_of(raw),
            .value = score_of(counted),
            .advisory = counted.advisory,
            .speed = counted.speed};
  for (const judge::RubricRow& row : counted.rubric) {
    mark.categories.at(static_cast<std::size_t>(row.category)) += row.score;
  }
  mark.causes = causes_in(counted);
  for (const judge::TestResult& test : counted.tests) {
    if (test.verdict == judge::Verdict::failed) mark.failed_tests[test.name] = brief(test.sizes);
  }
  const std::string concern = concern_about(counted);
  if (!concern.empty()) mark.student.concerns.push_back(shorten(concern, kLongestConcern));
  return mark;
}

void apply_adjustments(const std::vector<Adjustment>& adjustments, double maximum, Mark& mark) {
  std::optional<double> sum = mark.value;
  for (const Adjustment& adjustment : adjustments) {
    if (!adjustment.mark && !sum) continue;
    sum = adjustment.mark.value_or(sum.value_or(0) + adjustment.change);
    mark.adjustments.push_back(adjustment.describe());
    mark.decided = true;
  }
  if (sum) {
    mark.value = std::clamp(*sum, 0.0, maximum);
  } else if (!adjustments.empty() && mark.status != Status::not_graded) {
    mark.student.concerns.push_back(adjustments[0].where +
                                    " adds points, but there is no mark yet");
  }
}

bool could_gain_from_a_void(const judge::Result& result) {
  if (result.outcome == judge::Outcome::compile_error) return false;
  if (result.outcome == judge::Outcome::refused) return false;
  // Even a test that passed may have cost points: technique and speed are counted in one.
  const judge::Points points = judge::points(result);
  return status_of(result) != Status::graded || points.score < points.max_score;
}

}  // namespace gpulab::classroom
