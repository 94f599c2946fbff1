#include "submission/plain_program.h"

#include <algorithm>

#include "submission/archive.h"
#include "submission/notebook.h"
#include "submission/submission.h"
#include "submission/upload.h"

namespace gpulab::submission {
namespace {

namespace fs = std::filesystem;

bool holds_files(const fs::path& input) {
  return is_directory(input) || has_archive_name(input.native()) ||
         has_notebook_name(input.native());
}

fs::path add_copy(const Source& source, PlainProgram& program) {
  if (!program.home) program.home.emplace();
  fs::path copy = *program.home / source.name;
  write_scratch_file(copy, source.text);
  program.origins[copy] = source.origin;
  return copy;
}

PlainProgram unpacked(const std::vector<fs::path>& inputs) {
  const Submission submission = load(inputs, {.with_neighbours = true});
  PlainProgram program;
  for (const Source& source : submission.sources) add_copy(source, program);
  for (const std::string& unit : submission.units) program.files.push_back(*program.home / unit);
  program.include_folders = {program.home->path()};
  return program;
}

}  // namespace

PlainProgram plain_program(const std::vector<fs::path>& inputs) {
  if (std::ranges::any_of(inputs, holds_files)) return unpacked(inputs);
  PlainProgram program{.files = inputs};
  // A pipe can be read only once.
  if (!std::ranges::all_of(inputs, [](const fs::path& input) { return is_regular_file(input); }))
    return program;
  const std::vector<UploadedFile> upload = read_upload(inputs, /*with_neighbours=*/true);
  if (std::ranges::none_of(upload, &UploadedFile::is_utf16)) return program;
  for (const UploadedFile& file : upload) {
    if (!file.problem.empty()) continue;
    const fs::path copy = add_copy(file.source, program);
    for (fs::path& input : program.files) {
      if (input.lexically_normal() != file.source.origin) continue;
      program.include_folders.push_back(absolute(input).parent_path());
      input = copy;
    }
  }
  return program;
}

}  // namespace gpulab::submission
