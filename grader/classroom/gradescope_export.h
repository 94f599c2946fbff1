// Who handed in each submission of a Gradescope export.
#pragma once

#include <istream>
#include <map>
#include <string>
#include <vector>

#include "classroom/student.h"

namespace gpulab::classroom {

// From a folder's name, "submission_31337", to its students; a group has several.
using Submitters = std::map<std::string, std::vector<Student>>;

// Reads submission_metadata.yml. Throws Failure if it is not YAML.
Submitters read_submitters(std::istream& yaml);

}  // namespace gpulab::classroom
