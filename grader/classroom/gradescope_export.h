// Who handed in each submission of a Gradescope export.
#pragma once

#include <cstdint>
#include <istream>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "classroom/student.h"

namespace gpulab::classroom {

// From a folder's name, "submission_31337", to its students; a group has several.
using Submitters = std::map<std::string, std::vector<Student>>;

// Reads submission_metadata.yml. Throws Failure if it is not YAML.
Submitters read_submitters(std::istream& yaml);

// Seconds since 1970 for "2027-02-03 18:15:00.123 Z" or "2027-02-03T18:15-08:00". Nothing without
// a zone, since a deadline must not depend on where it is read.
std::optional<std::int64_t> parse_time(std::string_view text);

}  // namespace gpulab::classroom
