// Turns what the tests showed into points.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "course/lab.h"
#include "judge/record.h"

namespace gpulab::judge {

// A speed case as timed, on whichever device.
struct SpeedEvidence {
  std::optional<Speed> speed;  // none if the test failed or never ran, or the card was busy
  std::string pending;         // why points must wait for a measurement
  std::string too_slow;        // why there is nothing to measure: a call outlasted the GPU's limit
  // Why the ratio could be anywhere from `lowest` to `highest`.
  std::string doubt;
  double lowest = 0;
  double highest = 0;
  double checked_ms = 0;  // modelled, for the case that the simulator ran in full
};

// Fills the result's rubric, tests, speeds, failures and `passed`, and adds to its findings. There
// is evidence for each of the lab's speed cases.
void score(const course::Lab& lab, const std::vector<Record>& records,
           const std::vector<SpeedEvidence>& evidence, Result& result);

// The same with no rubric, for a replay of some tests.
void list_verdicts(const std::vector<Record>& records, Result& result);

// Every row with no points, for an answer that could not be run.
std::vector<RubricRow> empty_rubric(const course::Lab& lab, const std::string& why);

// Only public tests are counted, so that no counter can carry a hidden test's sizes out.
bool is_counted_for(const course::Lab& lab, const course::Technique& technique,
                    const std::string& test, bool hidden);

bool is_needed(const std::optional<std::vector<std::string>>& needs, const std::string& group);

}  // namespace gpulab::judge
