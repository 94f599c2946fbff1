// What the terminal says when a class has been graded.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "classroom/grade_class.h"

namespace gpulab::classroom {

// The first lines under a heading, and how many more `page` has. Empty if there are none.
std::string listing(const std::string& heading, const std::vector<std::string>& lines,
                    std::string_view page, std::size_t most = 20);

std::vector<std::string> move_lines(const std::vector<Move>& moves);

// `out` is the output folder as the teacher typed it.
std::string outcome_text(const ClassOutcome& outcome, const std::filesystem::path& out);

// Why the gradebook is not complete: work that is not graded, or unmatched. Empty if it is.
std::string unfinished_business(const ClassOutcome& outcome);

}  // namespace gpulab::classroom
