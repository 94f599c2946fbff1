// Which files make up each submission of a download, going by their names alone.
#pragma once

#include <string>
#include <vector>

#include "classroom/roster.h"
#include "classroom/upload.h"
#include "course/lab.h"

namespace gpulab::classroom {

inline constexpr std::string_view kGradescopeMetadata = "submission_metadata.yml";

struct Layout {
  Platform platform = Platform::folders;
  std::string wrapper;  // the folders around everything: "" or "lab 5/"
  std::vector<Upload> uploads;
  std::vector<std::string> strays;  // files that are no code and nobody's
};

// Whether a file of this name could hold an answer. A folder's name ends in a slash.
bool could_be_work(std::string_view entry);

// The layout is the one that most entries fit. Code that does not fit it is an upload with a doubt.
// Of a student's whole repository only this lab is taken. Throws Failure, naming the system, for a
// layout that gpulab knows and does not read.
Layout read_layout(const std::vector<std::string>& paths, const course::Lab& lab,
                   const Roster& roster);

}  // namespace gpulab::classroom
