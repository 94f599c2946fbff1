#include "judge/score.h"

#include <fmt/core.h>

#include <algorithm>

#include "judge/technique.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

using Records = std::vector<Record>;
using Rubric = std::vector<RubricRow>;

template <typename Predicate>
bool any_of(const Records& records, Predicate holds) {
  return std::any_of(records.begin(), records.end(), holds);
}

void add_failure(Result& result, const std::string& key) {
  if (std::find(result.failures.begin(), result.failures.end(), key) == result.failures.end()) {
    result.failures.push_back(key);
  }
}

void settle(RubricRow& row, Standing standing, std::string detail) {
  row.standing = standing;
  row.score = standing == Standing::earned ? row.max_score : 0;
  row.detail = std::move(detail);
}

void score_group(const Records& records, RubricRow& row) {
  std::size_t tests = 0;
  std::size_t failed = 0;
  for (const Record& record : records) {
    if (record.result.group != row.name || record.is_too_slow) continue;
    tests += record.result.verdict != Verdict::not_run ? 1 : 0;
    failed += record.failed() ? 1 : 0;
  }
  const auto is_too_large = [&](const Record& record) {
    return record.result.group == row.name && record.is_too_slow;
  };
  if (tests == 0 && any_of(records, is_too_large)) {
    settle(row, Standing::blocked, "needs an answer that finishes the large case");
  } else if (tests == 0) {
    settle(row, Standing::pending, "all of its tests are hidden");
  } else if (failed == 0) {
    settle(row, Standing::earned, count_of(tests, "test") + " passed");
  } else {
    settle(row, Standing::missed, fmt::format("{} of {} failed", failed, count_of(tests, "test")));
  }
}

// Full correctness must mean that no output was wrong, so a test outside the groups, such as the
// speed test, falls to the last group when no other has failed.
void charge_ungrouped_failure(const Records& records, RubricRow& last_group, Result& result) {
  const auto fails_group = [](auto& record) {
    return record.is_wrong() && !record.result.group.empty();
  };
  if (any_of(records, fails_group)) return;
  for (const Record& record : records) {
    if (!record.is_wrong()) continue;
    settle(last_group, Standing::missed, record.result.name + " failed");
    add_failure(result, last_group.name);
  }
}

// Of an answer that fails some test.
std::string why_blocked(const Records& records) {
  const bool is_wrong = any_of(records, [](const Record& record) { return record.is_wrong(); });
  return is_wrong ? "needs a right answer first" : "needs an answer that finishes the large case";
}

// Says whether it did: whether one of `techniques`, which are already scored, was not earned.
bool block_without(const std::vector<std::string>& techniques, const Rubric& rubric,
                   RubricRow& row) {
  for (const RubricRow& other : rubric) {
    const bool is_named =
        other.category == Category::technique &&
        std::find(techniques.begin(), techniques.end(), other.name) != techniques.end();
    if (!is_named || other.standing == Standing::earned) continue;
    settle(row, Standing::blocked, fmt::format("needs \"{}\" first", other.name));
    return true;
  }
  return false;
}

std::optional<Finding> score_technique(const course::Lab& lab, const course::Technique& technique,
                                       const Records& records, const Rubric& rubric,
                                       RubricRow& row) {
  std::vector<const Usage*> calls;
  bool is_voided = false;
  for (const Record& record : records) {
    const TestResult& test = record.result;
    // Smaller cases show a technique just as well.
    if (record.is_too_slow && !lab.is_speed_test(test.name)) continue;
    const bool is_counted = is_counted_for(lab, technique, test.name, test.hidden);
    if (is_counted ? record.failed()
                   : record.is_wrong() && is_needed(technique.needs, test.group)) {
      settle(row, Standing::blocked, why_blocked(records));
      return std::nullopt;
    }
    if (!is_counted) continue;
    is_voided |= test.verdict == Verdict::voided;
    for (const Usage& call : record.calls) calls.push_back(&call);
  }
  if (block_without(technique.builds_on, rubric, row)) return std::nullopt;
  if (calls.empty() && is_voided) {
    settle(row, Standing::earned, "its test is voided");
    return std::nullopt;
  }
  const auto was_spared = [&](const Record& record) {
    return (record.result.verdict == Verdict::not_run || (record.is_too_slow && calls.empty())) &&
           is_counted_for(lab, technique, record.result.name, record.result.hidden);
  };
  if (any_of(records, was_spared)) {
    settle(row, Standing::blocked, why_blocked(records));
    return std::nullopt;
  }
  TechniqueVerdict verdict = judge_technique(lab, technique, calls);
  settle(row, verdict.miss ? Standing::missed : Standing::earned, std::move(verdict.detail));
  return std::move(verdict.miss);
}

bool doubt_matters(const course::Thresholds& rule, double points, const SpeedEvidence& evidence) {
  return !evidence.doubt.empty() &&
         (!evidence.speed ||
          rule.points_at(evidence.lowest, points) != rule.points_at(evidence.highest, points) ||
          (evidence.lowest <= rule.pass) != (evidence.highest <= rule.pass));
}

// Returns whether the answer is known to miss the pass mark.
bool score_speed(const course::SpeedCase& speed_case, const Records& records,
                 const SpeedEvidence& evidence, RubricRow& row) {
  const bool is_large = !evidence.speed || evidence.speed->measured || evidence.speed->is_sampled;
  const course::Thresholds& rule = is_large ? speed_case.thresholds : speed_case.modelled;
  const auto is_voided = [&](const Record& record) {
    return record.result.name == speed_case.test && record.result.verdict == Verdict::voided;
  };
  if (any_of(records, [](const Record& record) { return record.failed(); })) {
    settle(row, Standing::blocked, why_blocked(records));
  } else if (any_of(records, is_voided)) {
    settle(row, Standing::earned, "its test is voided");
  } else if (!evidence.too_slow.empty()) {
    settle(row, Standing::missed, evidence.too_slow);
    return true;
  } else if (doubt_matters(rule, row.max_score, evidence)) {
    settle(row, Standing::inconclusive, evidence.doubt + "; try again when the card is quiet");
  } else if (!evidence.pending.empty() || !evidence.speed) {
    settle(row, Standing::pending, evidence.pending);
  } else {
    const Speed& speed = *evidence.speed;
    row.score = rule.points_at(speed.ratio, row.max_score);
    row.standing = speed.ratio <= rule.full ? Standing::earned
                   : row.score > 0          ? Standing::partial
                                            : Standing::missed;
    row.detail = fmt::format("{:.2f} times the reference's time, {}", speed.ratio,
                             speed.measured ? "measured" : "modelled");
    return speed.ratio > rule.pass;
  }
  return false;
}

// The first, unless some case falls short of full marks: then the one that falls furthest.
std::optional<Speed> speed_to_show(const std::vector<Speed>& cases) {
  if (cases.empty()) return std::nullopt;
  return std::ranges::max(
      cases, {}, [](const Speed& speed) { return std::max(1.0, speed.ratio / speed.full_ratio); });
}

// The nominal work in the calls that gave right answers, and this proof.
double work_that_is(Proof proof, const Records& records) {
  double work = 0;
  for (const Record& record : records) {
    for (const Usage& call : record.calls) {
      if (record.is_right && call.proof == proof) work += call.work;
    }
  }
  return work;
}

bool launches_nothing(const Records& records) {
  return !any_of(records, [](const Record& record) {
    const auto& findings = record.result.findings;
    return record.is_right ||
           std::any_of(findings.begin(), findings.end(),
                       [](auto& finding) { return finding.severity == Severity::error; }) ||
           std::any_of(record.calls.begin(), record.calls.end(), [](const Usage& call) {
             return call.totals.global_store_bytes + call.totals.global_atomics > 0;
           });
  });
}

// A test that evades the gate has already failed. An answer that mostly does so loses everything,
// as does one that is right only where there is nothing to do.
void apply_gate(const Records& records, Result& result) {
  const double honest = work_that_is(Proof::honest, records);
  const double evaded = work_that_is(Proof::evaded, records);
  const double suspect = evaded + work_that_is(Proof::doubtful, records);
  const bool mostly_evades = suspect > 0 && suspect >= honest;
  const bool does_nothing = honest + work_that_is(Proof::untested, records) == 0 &&
                            any_of(records, [](const Record& record) { return record.failed(); });
  if (evaded > 0 || mostly_evades) result.failures.insert(result.failures.begin(), "gate");
  if (!mostly_evades && !does_nothing) return;
  for (RubricRow& row : result.rubric) {
    if (row.score > 0) settle(row, Standing::blocked, "needs kernels that do the work");
  }
  if (!mostly_evades) return;
  result.passed = false;
  result.message =
      "the results are right, but your own kernels did not compute them, so the answer scores 0";
}

}  // namespace

bool is_counted_for(const course::Lab& lab, const course::Technique& technique,
                    const std::string& test, bool hidden) {
  return !hidden && technique.tests.matches(test) && !lab.gpu_tests.matches(test);
}

bool is_needed(const std::optional<std::vector<std::string>>& needs, const std::string& group) {
  return !needs || std::find(needs->begin(), needs->end(), group) != needs->end();
}

std::vector<RubricRow> empty_rubric(const course::Lab& lab, const std::string& why) {
  std::vector<RubricRow> rows;
  const auto add = [&](Category category, const std::string& name, double points) {
    rows.push_back({category, name, Standing::blocked, 0, points, why});
  };
  for (const auto& group : lab.groups) add(Category::correctness, group.name, group.points);
  for (const auto& rule : lab.techniques) add(Category::technique, rule.name, rule.points);
  for (const auto& speed : lab.speed_cases) add(Category::speed, speed.name, speed.points);
  return rows;
}

void list_verdicts(const Records& records, Result& result) {
  Findings findings;
  for (const Record& record : records) {
    if (record.skipped && !record.failed()) continue;
    result.tests.push_back(record.result);
    for (const Finding& finding : record.result.findings) {
      findings.add(finding);
      if (finding.severity == Severity::error) add_failure(result, name_of(finding.kind));
    }
  }
  result.findings.insert(result.findings.end(), findings.all().begin(), findings.all().end());
  for (const Record& record : records) {
    if (!record.failed()) continue;
    if (record.is_too_slow) add_failure(result, "speed");
    if (record.result.group.empty()) {
      add_failure(result, record.result.name);
    } else if (!record.is_too_slow) {
      add_failure(result, record.result.group);
    }
  }
  result.passed = result.failures.empty();
}

void score(const course::Lab& lab, const Records& records,
           const std::vector<SpeedEvidence>& evidence, Result& result) {
  list_verdicts(records, result);
  if (!result.passed && launches_nothing(records)) {
    result.failures.insert(result.failures.begin(), "start");
  }
  result.rubric = empty_rubric(lab, "");
  auto row = result.rubric.begin();
  for (std::size_t i = 0; i < lab.groups.size(); ++i) score_group(records, *row++);
  charge_ungrouped_failure(records, *std::prev(row), result);
  for (const course::Technique& technique : lab.techniques) {
    if (auto miss = score_technique(lab, technique, records, result.rubric, *row++)) {
      result.findings.push_back(std::move(*miss));
      add_failure(result, technique.name);
    }
  }
  bool is_all_judged = true;
  for (std::size_t i = 0; i < lab.speed_cases.size(); ++i, ++row) {
    const course::SpeedCase& speed_case = lab.speed_cases[i];
    if (score_speed(speed_case, records, evidence.at(i), *row)) add_failure(result, "speed");
    if (row->standing == Standing::blocked) continue;
    // Worth seeing, even where it earns nothing yet.
    if (const std::optional<Speed>& speed = evidence[i].speed) result.speed_cases.push_back(*speed);
    block_without(speed_case.builds_on, result.rubric, *row);
    if (!evidence[i].doubt.empty() && row->standing != Standing::inconclusive) {
      result.notes.push_back("the time is in doubt, though no points are: " + evidence[i].doubt);
    }
    is_all_judged &= row->standing != Standing::pending && row->standing != Standing::inconclusive;
  }
  result.speed = speed_to_show(result.speed_cases);
  result.passed = result.failures.empty() && is_all_judged;
  if (lab.gate) apply_gate(records, result);
}

}  // namespace gpulab::judge
