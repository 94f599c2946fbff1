// Whose files are whose in a download, going by their names alone.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "classroom/student.h"

namespace gpulab::classroom {

inline constexpr std::string_view kGradescopeMetadata = "submission_metadata.yml";

struct Upload {
  Student student;
  std::map<std::string, std::string> files;  // from the path in the download to the file's own name
};

struct Layout {
  Platform platform = Platform::folders;
  std::string wrapper;  // the folders around everything: "" or "lab 5/"
  std::vector<Upload> uploads;
  std::vector<std::string> strays;  // files that are nobody's
};

// Of a student's whole repository only labs/`lab` is taken. `canvas_ids` may be empty; it settles
// Canvas names that can be read in two ways.
Layout read_layout(const std::vector<std::string>& paths, const std::string& lab,
                   const std::set<std::string>& canvas_ids);

// The name before Canvas numbered a resubmission: "scan-2.cu" and "scan-<uuid>.cu" were "scan.cu".
std::string without_canvas_suffix(const std::string& name);

}  // namespace gpulab::classroom
