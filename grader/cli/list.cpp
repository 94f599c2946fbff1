#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "course/course.h"
#include "report/style.h"
#include "support/text.h"

namespace gpulab::cli {
namespace {

int list_labs() {
  const course::Course course = course::find_course();
  std::vector<course::Lab> labs;
  std::size_t name_width = 0;
  std::size_t title_width = 0;
  for (const std::string& name : course.lab_names()) {
    const course::Lab& lab = labs.emplace_back(course.lab(name));
    name_width = std::max(name_width, report::display_width(lab.name));
    title_width = std::max(title_width, report::display_width(lab.title));
  }
  const report::Style style = report::style_for(stdout);
  fmt::print("{}\n\n", style.paint(report::Ink::strong, printable_line(course.name)));
  const course::Lab* next = nullptr;
  for (const course::Lab& lab : labs) {
    const std::string obstacle = course.is_released(lab.name)
                                     ? course::why_chip_cannot_run(lab, course.chosen_chip())
                                     : "not released";
    const Progress progress = obstacle.empty() ? progress_in(lab) : Progress{obstacle};
    if (next == nullptr && obstacle.empty() && !progress.passed) next = &lab;
    // The numbers in labs' names would suggest another order.
    if (!course.order.empty()) fmt::print("{:>2}. ", &lab - labs.data() + 1);
    fmt::print(
        "{:<{}}  {:<{}}  {}\n", printable_line(lab.name), name_width, printable_line(lab.title),
        title_width,
        style.paint(progress.passed ? report::Ink::good : report::Ink::faint, progress.words));
  }
  if (labs.empty()) fmt::print("There are no labs yet; `gpulab new-lab NAME` starts one.\n");
  if (next != nullptr) {
    fmt::print("\nnext: read {}, then run `{}`\n",
               printable_line(std::filesystem::proximate(next->handout()).string()),
               printable_line(command_line({"check", next->short_name()})));
  }
  return kPassed;
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "List the labs, with your progress on their public tests",
          .example = "gpulab list",
          .run = list_labs};
}

}  // namespace gpulab::cli
