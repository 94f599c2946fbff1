// How much of a grading to do. `verify` asks one question of each answer, and skips what cannot
// bear on it. The default is everything.
#pragma once

#include <functional>
#include <span>

#include "course/lab.h"
#include "judge/record.h"

namespace gpulab::judge {

// `earlier` are the tests that come before this one, which may have run or not.
using NeedsTest = std::function<bool(const TestResult& test, std::span<const Record> earlier)>;

struct Scope {
  NeedsTest needs_test;  // if set, other tests are left `not_run`
  // Whether to sample the large case, once every test has passed.
  std::function<bool(const course::SpeedCase&, const std::vector<Record>&)> needs_time =
      [](const auto&, const auto&) { return true; };
  bool needs_traces = true;
};

}  // namespace gpulab::judge
