#include "course/new_lab.h"

#include <fmt/core.h>

#include <memory>

#include "cli/commands.h"
#include "support/paths.h"

namespace gpulab::cli {
namespace {

struct NewLabOptions {
  std::string name;
  std::filesystem::path course;
  bool is_program = false;
};

// An installed gpulab's own course is not the user's to add to.
course::Course course_to_extend(const NewLabOptions& options) {
  if (!options.course.empty()) return course::start_course(options.course);
  course::Course found = course::find_course();
  const bool is_bundled = is_installed() && std::filesystem::equivalent(found.root, data_folder());
  return is_bundled ? course::start_course(".") : found;
}

int start_lab(const NewLabOptions& options) {
  const course::Course course = course_to_extend(options);
  const course::Lab lab =
      course::create_lab(course, options.name, options.is_program ? "program" : "function");
  fmt::print(
      "Made a small working lab. Edit these, then run `gpulab verify {} --fix`{}:\n"
      "  {}: the handout, lab.toml and the public tests\n"
      "  {}: the solution, the hidden tests, and other answers for `verify`\n",
      lab.short_name(), options.course.empty() ? "" : " in " + options.course.string(),
      std::filesystem::proximate(lab.folder).string(),
      std::filesystem::proximate(lab.staff_folder).string());
  return kPassed;
}

}  // namespace

Command new_lab_command() {
  auto options = std::make_shared<NewLabOptions>();
  return {
      .name = "new-lab",
      .summary = "Start a lab from a small working one",
      .example = "gpulab new-lab prefix-sum",
      .options = {{"NAME", &options->name, "It gets the next number unless it has one", "", true},
                  {"--program", &options->is_program,
                   "The answer is a whole program, with its own main"},
                  {"--course", &options->course,
                   "Add it to the course in this folder, which is started if need be", "DIR"}},
      .run = [options] { return start_lab(*options); }};
}

}  // namespace gpulab::cli
