// Makes the file that students start from out of the reference solution.
#pragma once

#include <string>
#include <string_view>

#include "course/lab.h"

namespace gpulab::course {

inline constexpr std::string_view kGapMarker = "INSERT CODE HERE";

// Replaces each region from `// BEGIN SOLUTION: guidance` to `// END SOLUTION` with
// `// INSERT CODE HERE: guidance`. If the region has a line `// STUDENTS GET`, the comments after
// that become the skeleton's code, and guidance is optional. Throws CourseError, naming `file` and
// the line.
std::string make_skeleton(std::string_view solution, const std::string& file);

// For staff. A whole program's solution may mark no region, and the lab's own file is then taken.
std::string skeleton_of(const Lab& lab);

}  // namespace gpulab::course
