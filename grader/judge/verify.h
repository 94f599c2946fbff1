// An author's check of a lab: that it tells right answers from wrong ones as it claims to.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "judge/grade.h"

namespace gpulab::judge {

struct VerifyOptions {
  bool fix = false;  // write the skeleton anew from the solution
  DeviceChoice device = DeviceChoice::sim;
  int jobs = 0;
};

struct Check {
  std::string subject;                // a file, or a part of lab.toml
  std::string claim;                  // "earns full marks"
  std::vector<std::string> problems;  // none if the claim holds
  bool is_our_failure = false;        // so nothing is known of the claim
};

// Calls `report` with each check, in a fixed order, as soon as it is made. Throws CourseError for
// a mistake that stops the lab from being graded at all.
void verify(const course::Course& course, const course::Lab& lab, const VerifyOptions& options,
            const std::function<void(const Check&)>& report);

}  // namespace gpulab::judge
