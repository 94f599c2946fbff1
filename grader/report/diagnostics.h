// What there is to do about a result, in the order in which to do it.
#pragma once

#include <string>
#include <vector>

#include "finding/finding.h"
#include "judge/result.h"

namespace gpulab::report {

struct Item {
  Finding finding;
  const judge::TestResult* test = nullptr;  // the first that shows it; points into the result
};

// The findings, and as findings too whatever else fell short: a refusal, the work gate, a wrong
// output, the speed. Early stages come before later ones, causes before their effects, and what
// costs points before advice.
std::vector<Item> diagnostics_of(const judge::Result& result);

// Whether the answer fails because its kernels store nothing yet.
bool is_unstarted(const judge::Result& result);

// Whether the test's output holds values made from unset ones, which look never written.
bool has_unset_values(const judge::TestResult& test);

// What is wrong with a test's output, unless that would mislead. May be empty.
std::string symptom_of(const judge::TestResult& test);

// Why a test failed.
Finding failure_of(const judge::TestResult& test);

// All that is known of a failed test, as plain text.
std::string explain_test(const judge::TestResult& test, const judge::Result& result);

}  // namespace gpulab::report
