// Which device a grading uses, and whether its result counts for marks.
#pragma once

#include <optional>
#include <string>

#include "gpu/card.h"
#include "judge/grade.h"

namespace gpulab::judge {

struct ChosenDevice {
  std::optional<gpu::Card> card;  // none for the simulator
  std::string note;               // why a card that is here goes unused
};

// Throws Failure if a GPU was asked for and there is none to use.
ChosenDevice choose_device(const course::Course& course, const course::Lab& lab,
                           DeviceChoice choice);

// Why the result does not count for marks; empty if it does.
std::string why_advisory(const course::Course& course, const GradeOptions& options,
                         const Result& result);

}  // namespace gpulab::judge
