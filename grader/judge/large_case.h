// The speed test at the size that a GPU runs, which the simulator can only sample.
//
// A sample cannot see work that an answer skips, and leaves garbage for later launches to read. So
// it is believed only if, for each unit of work, it counts what the fully checked case did.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "judge/record.h"
#include "judge/test_job.h"

namespace gpulab::judge {

struct LargeCase {
  std::string sizes;
  double modelled_ms = 0;
};

struct SampledCase {
  std::optional<LargeCase> large;
  std::string doubt;                  // why there is none
  std::optional<TestResult> failure;  // if a GPU would surely fail the test
};

// `checked` is the record of the same test, which the subject has passed. A case that is hardly
// larger than that is not sampled. A second try has a larger budget, and takes seconds.
SampledCase sample_large_case(Subject subject, const PlannedTest& speed_test, const Record& checked,
                              bool may_try_again = false);

// Empty if the sample is to be believed. `gate_counter` is the one that shows that work is done.
std::string disagreement(const Usage& checked, const Usage& sampled, std::string_view gate_counter);

}  // namespace gpulab::judge
