// Every file that a student handed in, out of its folders and archives.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "submission/outline.h"
#include "submission/submission.h"

namespace gpulab::submission {

struct UploadedFile {
  Source source;          // its name is unique, and safe inside an #include
  std::string problem;    // why it is not source text; `source.text` is then empty
  bool is_utf16 = false;  // as it was handed in
  Outline outline;
  std::vector<const UploadedFile*> included;  // for each of outline.includes; null if not ours

  std::string file_name() const;
  std::string folder() const;  // with its final '/', or empty
  bool is_header() const;
  bool is_unit() const;  // named as a file that is compiled: .cu, .cpp, .c, ...
  bool is_blank() const;
};

bool has_header_name(std::string_view name);
bool has_unit_name(std::string_view name);

// Sorted by name. Throws Refusal past a limit.
std::vector<UploadedFile> read_upload(const std::vector<std::filesystem::path>& inputs,
                                      bool with_neighbours);

}  // namespace gpulab::submission
