// Which of a student's files include which.
#pragma once

#include <algorithm>
#include <vector>

#include "submission/upload.h"

namespace gpulab::submission {

using Files = std::vector<const UploadedFile*>;

inline bool holds(const Files& files, const UploadedFile* file) {
  return std::find(files.begin(), files.end(), file) != files.end();
}

template <typename Predicate>
Files those_where(const Files& files, Predicate predicate) {
  Files kept;
  for (const UploadedFile* file : files) {
    if (predicate(*file)) kept.push_back(file);
  }
  return kept;
}

// Keeps only the files that `predicate` picks, unless it picks none.
template <typename Predicate>
void prefer(Files& files, Predicate predicate) {
  Files kept = those_where(files, predicate);
  if (!kept.empty()) files = std::move(kept);
}

// Fills in UploadedFile::included. A file that is not where the #include says is found by its file
// name, since uploads lose their folders and Windows ignores case.
void link_includes(std::vector<UploadedFile>& files);

// `file` and all that it includes, directly or not.
Files with_includes(const UploadedFile& file);

// The last part of what an #include names, in lower case.
std::string included_file_name(const Include& include);

}  // namespace gpulab::submission
