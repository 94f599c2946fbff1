#include "course/new_lab.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "course/skeleton.h"
#include "support/files.h"
#include "support/paths.h"
#include "support/process.h"
#include "support/text.h"

namespace gpulab::course {
namespace {

// What the templates call their files and functions.
constexpr std::string_view kTemplatesName = "scale";

// A name for the lab's function and files. The compiler knows which are keywords, and which would
// hide a header of the system's.
std::string identifier_for(const std::string& name) {
  const std::string identifier = replace_all(name, "-", "_");
  const TempFolder folder;
  write_scratch_file(folder / "name.cpp",
                     fmt::format("#if __has_include(<{0}.h>)\n#error\n#endif\nnamespace std {{}}\n"
                                 "void {0}(float*);\nauto* pointer = &{0};\n",
                                 identifier));
  const Captured compiled = run_command(
      {.arguments = {host_compiler_path(), "-std=c++20", "-fsyntax-only", folder / "name.cpp"}});
  return compiled.exit.ok() ? identifier : identifier + "_lab";
}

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

Lab create_lab(const Course& course, const std::string& name, const std::string& kind) {
  const std::string full_name = numbered_name(course, name);
  const std::filesystem::path templates = data_file("templates/" + kind);
  const std::string identifier = identifier_for(without_number(name));
  const auto renamed = [&](const std::string& text) {
    return replace_all(replace_all(text, kTemplatesName, identifier), "@LAB@",
                       without_number(name));
  };
  for (const char* side : {"labs", "solutions"}) {
    const std::filesystem::path folder = course.root / side / full_name;
    if (std::filesystem::exists(folder)) throw CourseError(folder.string() + " already exists");
  }
  for (const char* side : {"solutions", "labs"}) {
    for (const std::filesystem::path& file : list_files(templates / side)) {
      write_file(course.root / side / full_name / renamed(file),
                 renamed(read_file(templates / side / file)));
    }
  }
  Lab lab = course.lab(full_name);
  write_file(lab.skeleton(), skeleton_of(lab));
  return lab;
}

}  // namespace gpulab::course
