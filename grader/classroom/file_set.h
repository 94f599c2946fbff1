// The files that leave the staff's course: gpulab's sources, a lab's public side, its staff side.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "course/course.h"

namespace gpulab::classroom {

struct File {
  std::string bytes;
  bool executable = false;
};

// By relative path.
using FileSet = std::map<std::string, File>;

File load_file(const std::filesystem::path& path);
void save_file(const std::filesystem::path& path, const File& file);

// Adds `files` under `folder`, which is "" or ends in a slash.
void add_under(FileSet& set, const std::string& folder, const FileSet& files);

// What the launcher needs to build gpulab. None of its tests, whose kernels could give answers
// away.
FileSet tool_sources();

// labs/NN-name/..., with the skeleton made afresh: staff try answers out in the one on disk.
FileSet public_files(const course::Lab& lab);

// A course.toml with the same name, chip and rules for marks, and the chip's profile if it is the
// course's own.
FileSet course_files(const course::Course& course, const std::vector<course::Lab>& labs);

// A course of this one lab that holds all that decides a grade, the secret too, and nothing else.
FileSet grading_course(const course::Course& course, const course::Lab& lab);

// A file of classroom/templates/, with each @NAME@ replaced.
File from_template(const std::string& name, const std::map<std::string, std::string>& values = {});

}  // namespace gpulab::classroom
