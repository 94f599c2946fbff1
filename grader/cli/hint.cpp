#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "cli/answer_options.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "course/course.h"
#include "judge/grade.h"
#include "report/diagnostics.h"
#include "report/finding_text.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/paths.h"

namespace gpulab::cli {
namespace {

// An empty file marks each hint that has been given, so the count survives edits to lab.toml.
std::filesystem::path given_mark(const course::Lab& lab, const std::string& hint) {
  return cache_folder() / "hints" / Hasher().add(lab.folder.string()).add(hint).hex();
}

// The hints already given for this failure, and one more.
std::string next_hints(const course::Lab& lab, const std::vector<std::string>& hints,
                       const report::Style& style) {
  std::string text;
  for (std::size_t i = 0; i < hints.size(); ++i) {
    const std::filesystem::path mark = given_mark(lab, hints[i]);
    const bool is_new = !std::filesystem::exists(mark);
    text += style.paragraph(is_new ? report::Ink::good : report::Ink::faint,
                            fmt::format("hint {} of {}: ", i + 1, hints.size()), hints[i]);
    if (!is_new) continue;
    write_file(mark, "");
    if (i + 1 == hints.size()) break;
    return text + style.paint(report::Ink::faint, "Try that first; ask again for the next.") + "\n";
  }
  const std::string handout = std::filesystem::proximate(lab.folder / "README.md").string();
  return text + style.paragraph(report::Ink::plain, "",
                                "There are no more hints for this. See also " + handout + ".",
                                report::Ink::faint);
}

// Where the time is lost, then the lab's own hints under `key`, then the remedy.
std::vector<std::string> hints_on_cause(const course::Lab& lab, const Finding& cause,
                                        const std::string& key) {
  std::vector<std::string> hints = {"See where most time is lost: " + cause.message + "."};
  if (lab.hints.contains(key)) hints.append_range(lab.hints.at(key));
  if (!cause.help.empty()) hints.push_back("To win that time back: " + cause.help + ".");
  return hints;
}

// The hints for the report's first item alone, so that none gives a later stage away.
std::vector<std::string> present_hints(const course::Lab& lab, const judge::Result& result,
                                       const report::Item& first) {
  if (first.finding.kind == Kind::speed && result.speed && lab.hints.contains(result.speed->name)) {
    const std::string& key = result.speed->name;
    return result.slowdown ? hints_on_cause(lab, *result.slowdown, key) : lab.hints.at(key);
  }
  if (first.finding.kind == Kind::speed && result.slowdown) {
    // The hints under `speed` would lead away from any waste, and so only show where there is none.
    return hints_on_cause(lab, *result.slowdown, name_of(result.slowdown->kind));
  }
  std::vector<std::string> keys = {result.failures.empty() ? "speed" : result.failures.front()};
  if (first.test != nullptr && !report::is_unstarted(result)) {
    keys = {name_of(first.finding.kind), first.test->group};
  }
  const auto missed = std::ranges::find_if(result.rubric, [](const judge::RubricRow& row) {
    return row.category == judge::Category::technique && row.standing == judge::Standing::missed;
  });
  if (first.finding.kind == Kind::technique && missed != result.rubric.end()) {
    const std::optional<Finding>& cause = result.slowdown;
    if (cause && !cause->locations.empty() && first.finding.has_line(cause->locations.front())) {
      return hints_on_cause(lab, *cause, missed->name);
    }
    keys = {missed->name};
  }
  std::erase_if(keys, [&](const std::string& key) { return !lab.hints.contains(key); });
  return course::hints_for(lab, keys);
}

int give_hint(const AnswerOptions& answer) {
  const course::Course course = course::find_course();
  const course::Lab lab = course.lab(answer.lab);
  const judge::Result result =
      judge::grade(course, lab, answer.paths(lab), answer.grade_options(judge::Mode::check));
  if (result.outcome == judge::Outcome::not_graded || result.outcome == judge::Outcome::refused) {
    return publish(result, {});
  }
  const report::Style style = report::style_for(stdout);
  std::vector<report::Item> items = report::diagnostics_of(result);
  // An answer that passes may still have speed points to win.
  if (result.failures.empty()) {
    std::erase_if(items, [](const report::Item& item) { return item.finding.kind != Kind::speed; });
  }
  std::string text;
  if (items.empty()) {
    text = lab.name + " passes its public tests, so there is nothing to hint at.\n";
  } else if (const auto hints = present_hints(lab, result, items.front()); hints.empty()) {
    text = report::render_finding(items.front().finding, result.sources, style);
  } else {
    text = report::render_headline(items.front().finding, {}, style) + "\n" +
           next_hints(lab, hints, style);
  }
  std::fputs(text.c_str(), stdout);
  return kPassed;
}

}  // namespace

Command hint_command() {
  auto options = std::make_shared<AnswerOptions>();
  options->device = "sim";
  return {
      .name = "hint",
      .summary = "Give the next hint for what is wrong with your answer now",
      .example = "gpulab hint tiled",
      .options = {{"LAB", &options->lab, "The lab, with or without its number", "", true},
                  {"FILE", &options->files, "Your answer; the lab's own file by default"},
                  chip_option(options->grading.chip)},
      .run = [options] { return give_hint(*options); },
  };
}

}  // namespace gpulab::cli
