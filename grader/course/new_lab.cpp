#include "course/new_lab.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "course/skeleton.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::course {
namespace {

std::string numbered_name(const Course& course, const std::string& name) {
  constexpr std::size_t kLongestName = 64;
  const std::string plain = without_number(name);
  if (plain.empty() || name.size() > kLongestName || std::islower(plain[0] & 0xff) == 0 ||
      plain.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    throw CourseError("a lab's name is lowercase letters, digits and dashes, such as `prefix-sum`");
  }
  long next = 0;
  for (const std::string& other : course.lab_names()) {
    if (without_number(other) == plain) throw CourseError("there is already a lab " + other);
    next = std::max(next, std::strtol(other.c_str(), nullptr, 10) + 1);
  }
  return plain == name ? fmt::format("{:02}-{}", next, name) : name;
}

}  // namespace

Course start_course(const std::filesystem::path& root) {
  if (!std::filesystem::exists(root / "course.toml")) {
    write_file(root / "course.toml", read_file(data_file("templates/course.toml.in")));
  }
  return load_course(root);
}

Lab create_lab(const Course& course, const std::string& name) {
  const std::string full_name = numbered_name(course, name);
  const std::filesystem::path templates = data_file("templates");
  for (const char* side : {"labs", "solutions"}) {
    const std::filesystem::path folder = course.root / side / full_name;
    if (std::filesystem::exists(folder)) throw CourseError(folder.string() + " already exists");
  }
  for (const char* side : {"solutions", "labs"}) {
    for (const std::filesystem::path& file : list_files(templates / side)) {
      write_file(course.root / side / full_name / file,
                 replace_all(read_file(templates / side / file), "@LAB@", without_number(name)));
    }
  }
  Lab lab = course.lab(full_name);
  write_file(lab.skeleton(), make_skeleton(read_file(lab.solution()), lab.solution().string()));
  return lab;
}

}  // namespace gpulab::course
