// A person's own program as files that nvcc can read, from any form in which an answer may come.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/files.h"

namespace gpulab::submission {

struct PlainProgram {
  std::vector<std::filesystem::path> files;            // to compile and link
  std::vector<std::filesystem::path> include_folders;  // for what the copies include from elsewhere
  std::map<std::filesystem::path, std::string> origins;  // of each copy: "lab.ipynb (cell 3)"
  std::optional<TempFolder> home;                        // holds the copies
};

// Sources that nvcc reads stay where they lie. They are copied only if one is in UTF-16, or in a
// notebook, an archive or a folder. Throws Refusal if one of those holds no program, or several.
PlainProgram plain_program(const std::vector<std::filesystem::path>& inputs);

}  // namespace gpulab::submission
