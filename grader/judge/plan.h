// A lab's tests: which there are, and running them on every core.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "judge/scope.h"
#include "judge/test_job.h"
#include "judge/workers.h"

namespace gpulab::judge {

struct Suites {
  std::filesystem::path public_tests;
  std::filesystem::path hidden_tests;
  bool with_hidden = false;  // a suite is empty if it is left out, or a whole program has none
};

Suites build_suites(const course::Lab& lab, bool with_hidden);

// The public tests, then the hidden ones. Throws CourseError if lab.toml does not fit them.
std::vector<PlannedTest> plan_tests(const course::Lab& lab, const Suites& suites);

// Throws Failure, naming the nearest.
const PlannedTest& test_named(const std::vector<PlannedTest>& tests, const std::string& name);

// Throws Failure if the lab has no such test.
PlannedTest plan_own_sizes(const Suites& suites);

// More work on a test that has passed. It matters only if no test fails, but it is long, so it
// starts while the other tests still run.
struct FollowUp {
  std::string test;
  std::function<std::string(const Record&)> run;  // in a worker
  std::optional<Finished> finished;
};

// A record for each test. Tests that can no longer affect the score are left `not_run`, and which
// those are does not depend on `jobs`.
std::vector<Record> run_tests(const Subject& subject, const std::vector<PlannedTest>& tests,
                              const std::vector<std::string>& voided, int jobs,
                              const NeedsTest& needs_test = {},
                              std::span<FollowUp> follow_ups = {});

}  // namespace gpulab::judge
