#include "judge/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "build/suite.h"
#include "judge/score.h"
#include "sim/model/metrics.h"
#include "support/text.h"

namespace gpulab::judge {
namespace {

using course::Lab;

void check_counter(const Lab& lab, const std::string& name, int line) {
  if (sim::metric({}, name)) return;
  const std::vector<std::string_view> names = sim::metric_names();
  throw lab.error_at(line, fmt::format("there is no counter `{}`{}", name,
                                       did_you_mean(name, {names.begin(), names.end()})));
}

void check_technique(const Lab& lab, const course::Technique& technique,
                     const std::vector<PlannedTest>& tests) {
  for (const course::Limit& limit : technique.limits) check_counter(lab, limit.counter, limit.line);
  const auto is_counted = [&](const PlannedTest& test) {
    return is_counted_for(lab, technique, test.name, test.hidden);
  };
  if (std::none_of(tests.begin(), tests.end(), is_counted)) {
    throw lab.error_at(
        technique.tests.line,
        fmt::format("`{}` names no public test that the simulator runs", technique.tests.text));
  }
}

void check_test_has_a_purpose(const Lab& lab, const PlannedTest& test) {
  const auto counts_it = [&](const course::Technique& technique) {
    return is_counted_for(lab, technique, test.name, test.hidden);
  };
  if (lab.group_of(test.name) != nullptr || lab.is_speed_test(test.name) ||
      std::any_of(lab.techniques.begin(), lab.techniques.end(), counts_it)) {
    return;
  }
  throw lab.error_at(lab.groups.front().tests.line,
                     fmt::format("the test `{}` is in no group", test.name));
}

void check_rubric(const Lab& lab, const std::vector<PlannedTest>& tests, bool is_every_test) {
  const auto any_test = [&](auto holds) { return std::any_of(tests.begin(), tests.end(), holds); };
  if (lab.gate && !lab.gate->counter.empty()) check_counter(lab, lab.gate->counter, lab.gate->line);
  for (const course::SpeedCase& speed : lab.speed_cases) {
    if (!any_test([&](auto& test) { return test.name == speed.test && !test.hidden; })) {
      throw lab.error_at(speed.line, fmt::format("there is no public test `{}`", speed.test));
    }
    if (lab.gpu_tests.matches(speed.test)) {
      throw lab.error_at(lab.gpu_tests.line, "the simulator must run the speed test too");
    }
  }
  for (const course::Technique& technique : lab.techniques) check_technique(lab, technique, tests);
  for (const course::TestGroup& group : lab.groups) {
    const auto is_member = [&](const PlannedTest& test) {
      return lab.group_of(test.name) == &group && !lab.gpu_tests.matches(test.name);
    };
    if (is_every_test && !any_test(is_member)) {
      throw lab.error_at(group.tests.line,
                         fmt::format("`{}` has no test that the simulator runs", group.name));
    }
  }
  for (const PlannedTest& test : tests) check_test_has_a_purpose(lab, test);
}

Record not_run(const Lab& lab, const PlannedTest& test) {
  const course::TestGroup* group = lab.group_of(test.name);
  return {.result = {.name = test.name,
                     .group = group != nullptr ? group->name : "",
                     .hidden = test.hidden}};
}

void take_result(Record& record, const Finished& finished) {
  const TestResult planned = record.result;
  record = finished.failure.empty() ? unpack<Record>(finished.bytes)
                                    : Record{.result = planned, .our_failure = finished.failure};
  record.result.group = planned.group;
  record.result.hidden = planned.hidden;
}

// Once false it stays false, whatever finishes later. That makes the order of finishing irrelevant.
bool is_wanted(const Lab& lab, const std::vector<Record>& records, std::size_t index,
               const NeedsTest& needs_test) {
  const TestResult& test = records[index].result;
  if (test.verdict == Verdict::voided) return false;
  // Tests outside the groups come after all that are in one.
  const auto earlier = std::span(records).first(test.group.empty() ? records.size() : index);
  if (needs_test && !needs_test(test, earlier)) return false;
  if (!test.group.empty()) {
    const auto ends_the_group = [&](const Record& other) {
      const bool hangs = other.timed_out && !other.may_be_slow;
      return (hangs || !other.our_failure.empty()) && other.result.group == test.group;
    };
    return std::ranges::none_of(earlier, ends_the_group);
  }
  const auto groups_pass = [&](const std::optional<std::vector<std::string>>& needs) {
    return std::none_of(records.begin(), records.end(), [&](const Record& other) {
      return other.failed() && !other.may_be_slow && !other.result.group.empty() &&
             is_needed(needs, other.result.group);
    });
  };
  return groups_pass(std::nullopt) ||
         std::any_of(lab.techniques.begin(), lab.techniques.end(), [&](const auto& technique) {
           return technique.tests.matches(test.name) && groups_pass(technique.needs);
         });
}

void call_it_slow(Record& record) {
  record.is_too_slow = true;
  for (Finding& finding : record.result.findings) {
    if (finding.kind != Kind::hang) continue;
    finding.notes.push_back(std::exchange(
        finding.message, "the answer is right at small sizes, but too slow to finish a large one"));
    finding.help =
        "look for blocks of fewer than 32 threads, or for threads that repeat each other's work";
  }
}

// An answer that is right wherever it ends, and overruns the speed test and at most other large
// cases, is far more likely slow than stuck.
void tell_slow_from_stuck(const Lab& lab, std::vector<Record>& records) {
  const auto is_wrong = [](const Record& record) { return record.failed() && !record.may_be_slow; };
  const auto overruns_speed_test = [&](const Record& record) {
    return lab.is_speed_test(record.result.name) && record.may_be_slow;
  };
  if (records.size() == 1 || std::ranges::any_of(records, is_wrong) ||
      std::ranges::none_of(records, overruns_speed_test)) {
    return;
  }
  for (Record& record : records) {
    if (record.may_be_slow) call_it_slow(record);
  }
}

}  // namespace

Suites build_suites(const Lab& lab, bool with_hidden) {
  const auto build = [&](const std::filesystem::path& source) {
    if (lab.program && !exists(source)) return std::filesystem::path();
    // Courses that link to one lab then share its compiled suites.
    return build::build_suite({.sources = {canonical(source.parent_path()) / source.filename()},
                               .include_folders = {canonical(lab.folder)}});
  };
  return {build(lab.public_tests()), with_hidden ? build(lab.hidden_tests()) : "", with_hidden};
}

std::vector<PlannedTest> plan_tests(const Lab& lab, const Suites& suites) {
  std::vector<PlannedTest> tests;
  const auto add = [&](PlannedTest test) {
    if (std::ranges::contains(tests, test.name, &PlannedTest::name)) {
      throw course::CourseError(
          fmt::format("{}: `{}` is also the name of {} test",
                      (test.hidden ? lab.hidden_tests() : lab.public_tests()).string(), test.name,
                      lab.program ? "another" : "a public"));
    }
    tests.push_back(std::move(test));
  };
  for (const bool hidden : {false, true}) {
    if (hidden && !suites.with_hidden) break;
    for (const course::Case& one : lab.cases()) {
      if (one.hidden == hidden) add({one.name, hidden});
    }
    const std::filesystem::path& suite = hidden ? suites.hidden_tests : suites.public_tests;
    if (suite.empty()) continue;
    for (const std::string& name : in_worker([&] { return list_tests(suite); })) {
      if (name != kOwnSizesTest) add({name, hidden, suite});
    }
  }
  check_rubric(lab, tests, suites.with_hidden);
  return tests;
}

const PlannedTest& test_named(const std::vector<PlannedTest>& tests, const std::string& name) {
  std::vector<std::string> names;
  for (const PlannedTest& test : tests) {
    if (test.name == name) return test;
    names.push_back(test.name);
  }
  throw Failure(fmt::format("there is no test `{}`{}", name, did_you_mean(name, names)));
}

PlannedTest plan_own_sizes(const Suites& suites) {
  if (suites.public_tests.empty() ||
      !std::ranges::contains(in_worker([&] { return list_tests(suites.public_tests); }),
                             kOwnSizesTest)) {
    throw Failure("this lab takes no sizes of your own; `--test NAME` runs one of its tests");
  }
  return {std::string(kOwnSizesTest), /*hidden=*/false, suites.public_tests};
}

std::vector<Record> run_tests(const Subject& subject, const std::vector<PlannedTest>& tests,
                              const std::vector<std::string>& voided, int jobs,
                              const NeedsTest& needs_test, std::span<FollowUp> follow_ups) {
  const Lab& lab = *subject.lab;
  std::vector<Record> records;
  for (const PlannedTest& test : tests) {
    records.push_back(not_run(lab, test));
    if (std::find(voided.begin(), voided.end(), test.name) != voided.end()) {
      records.back().result.verdict = Verdict::voided;
    }
  }
  // Speed tests are the longest. With a core to spare they start first; without, they may be
  // spared.
  std::vector<std::size_t> order(tests.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(), [&](std::size_t index) {
    return jobs > 1 ? lab.is_speed_test(tests[index].name) : !records[index].result.group.empty();
  });

  // The follow-ups are the first tasks, and the tests come after them.
  const auto is_test = [&](std::size_t task) { return task >= follow_ups.size(); };
  const auto test_of = [&](std::size_t task) -> std::size_t {
    if (is_test(task)) return order[task - follow_ups.size()];
    return std::ranges::find(tests, follow_ups[task].test, &PlannedTest::name) - tests.begin();
  };
  const auto run = [&](std::size_t task) {
    return is_test(task) ? pack(run_test(subject, tests[test_of(task)]))
                         : follow_ups[task].run(records[test_of(task)]);
  };
  const auto keep = [&](std::size_t task, Finished finished) {
    if (is_test(task)) return take_result(records[test_of(task)], finished);
    follow_ups[task].finished = std::move(finished);
  };
  const auto wants = [&](std::size_t task) {
    return is_test(task) ? is_wanted(lab, records, test_of(task), needs_test)
                         : std::ranges::none_of(records, &Record::failed);
  };
  const auto is_ready = [&](std::size_t task) {
    return is_test(task) || records[test_of(task)].result.verdict == Verdict::passed;
  };
  run_in_workers({follow_ups.size() + tests.size(), run, keep, wants, is_ready}, jobs);

  for (std::size_t i = 0; i < records.size(); ++i) {
    const bool is_voided = records[i].result.verdict == Verdict::voided;
    if (!is_voided && !is_wanted(lab, records, i, needs_test)) records[i] = not_run(lab, tests[i]);
  }
  tell_slow_from_stuck(lab, records);
  return records;
}

}  // namespace gpulab::judge
