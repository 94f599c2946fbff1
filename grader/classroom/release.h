// Brings a folder up to date with a set of files, and never loses what somebody did there.
#pragma once

#include <cstddef>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "classroom/file_set.h"

namespace gpulab::classroom {

struct Release {
  std::size_t written = 0;
  std::size_t removed = 0;
  // Edited there and changed here too. The edit stays, and our version is beside it as PATH.new.
  std::vector<std::string> kept;
};

// A file is replaced or removed only if it is still as an earlier release wrote it.
Release release_into(const std::filesystem::path& folder, const FileSet& files);

// The paths of the last release there.
std::set<std::string> released_paths(const std::filesystem::path& folder);

}  // namespace gpulab::classroom
