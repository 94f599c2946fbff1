// The zip that Gradescope builds an autograder from.
#pragma once

#include <string>

#include "classroom/file_set.h"
#include "course/course.h"

namespace gpulab::classroom {

// Throws Failure if the course's marks need a GPU, as Gradescope has none.
FileSet gradescope_files(const course::Course& course, const course::Lab& lab);

// The same files always give the same bytes.
std::string zip_files(const FileSet& files);

}  // namespace gpulab::classroom
