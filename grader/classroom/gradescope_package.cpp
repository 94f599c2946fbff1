#include "classroom/gradescope_package.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "report/json.h"
#include "support/descriptor.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::classroom {

FileSet gradescope_files(const course::Course& course, const course::Lab& lab) {
  if (course.device == course::MarksDevice::gpu) {
    throw Failure("course.toml takes marks from a GPU, and Gradescope has none; use grade-class");
  }
  FileSet files;
  add_under(files, "gpulab/", tool_sources());
  add_under(files, "course/", grading_course(course, lab));
  const bool has_own_build = lab.program && !lab.program->build.empty();
  const std::map<std::string, std::string> values = {
      {"BUILD_TOOLS", has_own_build ? "make cmake ninja" : ""},
      {"LAB", shell_quote(lab.name)},
      {"FILE", shell_quote(lab.file)},
      {"CUDA", shell_quote(course.cuda)}};
  for (const char* script : {"setup.sh", "run_autograder"}) {
    files[script] = from_template(script, values);
  }
  files["not_graded.json"] = {report::gradescope_json({.outcome = judge::Outcome::not_graded})};
  return files;
}

std::string zip_files(const FileSet& files) {
  const Descriptor bytes = memory_file();
  const std::unique_ptr<archive, decltype(&archive_write_free)> zip(archive_write_new(),
                                                                    archive_write_free);
  const auto check = [&](la_ssize_t status) {
    if (status >= 0) return;
    throw Failure(std::string("cannot write the zip: ") + archive_error_string(zip.get()));
  };
  check(archive_write_set_format_zip(zip.get()));
  check(archive_write_open_fd(zip.get(), bytes.get()));
  for (const auto& [path, file] : files) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), path.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | (file.executable ? 0755 : 0644));
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(file.bytes.size()));
    check(archive_write_header(zip.get(), entry.get()));
    check(archive_write_data(zip.get(), file.bytes.data(), file.bytes.size()));
  }
  check(archive_write_close(zip.get()));
  return read_from_start(bytes.get());
}

}  // namespace gpulab::classroom
