// One submission's place in a download.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "classroom/student.h"

namespace gpulab::classroom {

using Paths = std::vector<std::string_view>;

struct UploadFile {
  std::string path;  // in the download
  std::string name;  // as the student had it
};

struct Upload {
  Student student;
  std::vector<UploadFile> files;  // Canvas's are in the order of their age, the newest last
  bool is_superseded = false;     // by the next upload, which is the same student's
};

}  // namespace gpulab::classroom
