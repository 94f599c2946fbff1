// Unpacks a class's submissions into the store.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "classroom/store.h"
#include "classroom/student.h"

namespace gpulab::classroom {

struct Download {
  Platform platform = Platform::folders;
  std::vector<Student> students;
  std::vector<std::string> strays;  // files that are nobody's
};

// `input` is an archive or a folder. `lab_folder` is labs/NN-name. A submission that cannot be
// copied has no files and a concern; the rest are not affected.
Download read_download(const std::filesystem::path& input, const std::filesystem::path& lab_folder,
                       const std::set<std::string>& canvas_ids, const Store& store);

}  // namespace gpulab::classroom
