// Unpacks a class's submissions into the store.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "classroom/roster.h"
#include "classroom/store.h"
#include "classroom/student.h"
#include "course/lab.h"

namespace gpulab::classroom {

struct Download {
  Platform platform = Platform::folders;
  std::vector<Student> students;
  std::vector<std::string> strays;  // files that are no code and nobody's
};

// `input` is an archive or a folder. A submission that cannot be copied has a refusal or a failure
// in place of its files; the rest are not affected.
Download read_download(const std::filesystem::path& input, const course::Lab& lab,
                       const Roster& roster, const Store& store);

}  // namespace gpulab::classroom
