// Holds counters against a technique's limits, and explains a miss.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "course/lab.h"
#include "judge/record.h"

namespace gpulab::judge {

struct TechniqueVerdict {
  std::string detail;           // what was measured, and what is needed
  std::optional<Finding> miss;  // with the line responsible
};

// Throws CourseError if a limit divides by something that a call does not define.
TechniqueVerdict judge_technique(const course::Lab& lab, const course::Technique& technique,
                                 const std::vector<const Usage*>& calls);

}  // namespace gpulab::judge
