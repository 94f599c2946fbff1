// The staff's answers to the questions at the end of a handout.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpulab::course {

// Both are Markdown. The questions are the numbered list under the handout's heading "Questions",
// and the key must have an item of each number, and no other.
std::vector<std::string> problems_with_key(std::string_view handout, std::string_view key);

}  // namespace gpulab::course
