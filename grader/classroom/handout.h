// The students' repository.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "classroom/file_set.h"
#include "course/course.h"

namespace gpulab::classroom {

// The labs that `folder` has had before, and those that `chosen` names or, with none, those that
// the course releases. Throws Failure if `folder` is a staff copy of a course.
std::vector<course::Lab> labs_to_hand_out(const course::Course& course,
                                          const std::vector<std::string>& chosen,
                                          const std::filesystem::path& folder);

// Everything but what judge::record_reference adds to each lab.
FileSet handout_files(const course::Course& course, const std::vector<course::Lab>& labs);

}  // namespace gpulab::classroom
