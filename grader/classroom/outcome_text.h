// What the terminal says when a class has been graded.
#pragma once

#include <filesystem>
#include <string>

#include "classroom/grade_class.h"

namespace gpulab::classroom {

// `out` is the output folder as the teacher typed it.
std::string outcome_text(const ClassOutcome& outcome, const std::filesystem::path& out);

// Why the gradebook is not complete: work that is not graded, or unmatched. Empty if it is.
std::string unfinished_business(const ClassOutcome& outcome);

}  // namespace gpulab::classroom
