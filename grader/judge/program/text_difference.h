// Compares what a program printed, or a text that it wrote, with what it should have.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "course/program.h"

namespace gpulab::judge {

// The first difference, in words; nothing if there is none. The format is `words` or `exact`.
//
// With no tolerance given, a whole number must be exact. Any other may be off by one in its last
// expected digit, and by 1e-5 of itself.
std::optional<std::string> text_difference(std::string_view text, std::string_view expected,
                                           const course::Expectation& how);

// Only the lines that match. The others are left blank if `keeps_numbering`.
std::string lines_matching(std::string_view text, const std::string& pattern, bool keeps_numbering);

}  // namespace gpulab::judge
