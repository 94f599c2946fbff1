#include "judge/result.h"

#include <algorithm>

namespace gpulab::judge {
namespace {

bool has_row(const Result& result, Standing standing) {
  return std::any_of(result.rubric.begin(), result.rubric.end(),
                     [&](const RubricRow& row) { return row.standing == standing; });
}

// Student code chooses all of a finding but its kind, so only a line of a real file gets through.
Finding kind_and_line(const Finding& finding, const std::vector<SourceFile>& sources) {
  Finding bare{
      .kind = finding.kind, .severity = finding.severity, .message = "found by a hidden test"};
  if (finding.locations.empty()) return bare;
  const Location& at = finding.locations.front();
  for (const SourceFile& source : sources) {
    const auto lines = std::count(source.text.begin(), source.text.end(), '\n') + 1;
    if (source.name == at.file && at.line >= 1 && at.line <= lines) {
      bare.locations = {{.file = source.name, .line = at.line}};
    }
  }
  return bare;
}

TestResult hidden_view(const TestResult& test, const std::vector<SourceFile>& sources) {
  TestResult view{.name = test.name, .group = test.group, .hidden = true, .verdict = test.verdict};
  const auto error = std::find_if(test.findings.begin(), test.findings.end(),
                                  [](const auto& one) { return one.severity == Severity::error; });
  if (error != test.findings.end()) view.findings = {kind_and_line(*error, sources)};
  return view;
}

bool holds(const std::vector<Finding>& findings, const Finding& finding) {
  return std::find(findings.begin(), findings.end(), finding) != findings.end();
}

bool is_covered(const Finding& bare, const std::vector<Finding>& findings) {
  return std::any_of(findings.begin(), findings.end(), [&](const Finding& other) {
    if (other.kind != bare.kind || other.severity != bare.severity) return false;
    return bare.locations.empty() ||
           std::any_of(other.locations.begin(), other.locations.end(), [&](const auto& at) {
             return at.file == bare.locations[0].file && at.line == bare.locations[0].line;
           });
  });
}

}  // namespace

Points points(const Result& result, Category category) {
  Points sum;
  for (const RubricRow& row : result.rubric) {
    if (row.category != category) continue;
    sum.score += row.score;
    sum.max_score += row.max_score;
  }
  return sum;
}

Points points(const Result& result) {
  Points sum;
  for (const RubricRow& row : result.rubric) {
    sum.score += row.score;
    sum.max_score += row.max_score;
  }
  return sum;
}

const Speed* speed_in(const Result& result, const RubricRow& row) {
  if (row.category != Category::speed) return nullptr;
  // A report from before there were several cases has no list of them.
  if (result.speed_cases.empty()) return result.speed ? &*result.speed : nullptr;
  const auto found = std::ranges::find(result.speed_cases, row.name, &Speed::name);
  return found == result.speed_cases.end() ? nullptr : &*found;
}

bool is_incomplete(const Result& result) {
  return has_row(result, Standing::pending) || has_row(result, Standing::inconclusive);
}

int exit_status(const Result& result) {
  if (!result.command.empty()) {
    const auto is_fault = [](const Finding& finding) {
      return finding.severity == Severity::error && finding.kind != Kind::unsupported;
    };
    if (std::ranges::any_of(result.findings, is_fault)) return 1;
    if (result.outcome == Outcome::graded) return result.program_status.value_or(0);
  }
  if (result.outcome == Outcome::not_graded) return 2;
  if (result.passed) return 0;
  if (result.outcome != Outcome::graded || !result.failures.empty()) return 1;
  if (has_row(result, Standing::inconclusive)) return 2;
  return has_row(result, Standing::pending) ? 0 : 1;
}

Result student_view(Result result) {
  const auto comes_from = [&](bool hidden, const Finding& finding) {
    return std::any_of(result.tests.begin(), result.tests.end(), [&](const TestResult& test) {
      return test.hidden == hidden && holds(test.findings, finding);
    });
  };
  std::erase_if(result.findings, [&](const Finding& finding) {
    return comes_from(true, finding) && !comes_from(false, finding);
  });
  result.seed.clear();
  for (TestResult& test : result.tests) {
    test.replay.clear();
    if (!test.hidden) continue;
    test = hidden_view(test, result.sources);
    for (const Finding& bare : test.findings) {
      if (!is_covered(bare, result.findings)) result.findings.push_back(bare);
    }
  }
  return result;
}

}  // namespace gpulab::judge
