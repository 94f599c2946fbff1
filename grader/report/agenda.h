// What there is to do about a result, in the order in which to do it.
#pragma once

#include <string>
#include <vector>

#include "judge/result.h"
#include "sim/finding.h"

namespace gpulab::report {

struct Item {
  sim::Finding finding;
  const judge::TestResult* test = nullptr;  // the first that shows it; points into the result
};

// The findings, and as findings too whatever else fell short: a refusal, the work gate, a wrong
// output, the speed. Causes come before their effects, and what costs points before advice.
std::vector<Item> agenda_of(const judge::Result& result);

// Why a test failed.
sim::Finding failure_of(const judge::TestResult& test);

// All that is known of a failed test, as plain text.
std::string explain_test(const judge::TestResult& test, const judge::Result& result);

}  // namespace gpulab::report
