// An answer's time in each of a lab's speed cases: on which chip and at which size it is modelled,
// and what a GPU measures in its place.
#pragma once

#include <vector>

#include "judge/grading.h"
#include "judge/reference.h"
#include "judge/score.h"

namespace gpulab::judge {

// One for each of the lab's speed cases.
std::vector<Reference> timed_references(const Grading& grading);

// The large cases that are worth sampling before all the tests have passed.
std::vector<FollowUp> early_samples(const Grading& grading,
                                    const std::vector<Reference>& references);

// `records` are the simulator's. With a card, its large cases are added to them, and its verdict on
// a speed test replaces theirs.
std::vector<SpeedEvidence> time_answer(Grading& grading, const std::vector<Reference>& references,
                                       std::vector<Record>& records);

// After scoring: gives the result the kernels of the case that it shows, and where they lose time.
void explain_speed(Grading& grading, const std::vector<Reference>& references,
                   const std::vector<Record>& records, const std::vector<SpeedEvidence>& evidence);

}  // namespace gpulab::judge
