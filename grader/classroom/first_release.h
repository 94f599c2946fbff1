// A class as gpulab 0.1.0 left it. Grading it again would hold it to today's tests, so its marks
// are pieced together from its history, scores, records and gradebook.
#pragma once

#include <filesystem>
#include <optional>

#include "classroom/graded_lab.h"

namespace gpulab::classroom {

// Nothing if `out` has no marks. Its adjustments are in the scores.
std::optional<GradedLab> read_first_release_folder(const std::filesystem::path& out);

}  // namespace gpulab::classroom
