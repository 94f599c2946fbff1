// The answers that `verify` grades, and what must be true of each one's result.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "judge/grade.h"

namespace gpulab::judge {

using Problems = std::vector<std::string>;

struct Trial {
  std::filesystem::path file;
  std::string claim;
  std::function<Problems(const Result&)> problems_with;
  GradeOptions options;
  // If set, a grading of only these tests is tried first, and stands if `is_proof` says so.
  NeedsTest shortcut;
  std::function<bool(const Result&)> is_proof = [](const Result&) { return true; };
  bool is_stage = false;  // so it must earn more than the last such trial
};

// Throws CourseError if a stage is missing, or a mistake's first line is ill formed.
std::vector<Trial> trials_of(const course::Lab& lab);

// The first few errors and failed tests.
Problems faults_of(const Result& result);

// As the user would type it.
std::string shown(const std::filesystem::path& file);

}  // namespace gpulab::judge
