#include "report/diagnostics.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "course/skeleton.h"
#include "report/finding_text.h"
#include "report/trace_view.h"
#include "report/wording.h"
#include "sim/model/wording.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

using judge::Result;
using judge::TestResult;

// The first line is the headline. The others are notes, with the indented lines that follow them.
Finding finding_from_text(Kind kind, std::string_view text) {
  Finding finding{.kind = kind};
  for (const std::string_view line : split_lines(text)) {
    if (trim(line).empty()) continue;
    if (finding.message.empty()) {
      finding.message = line;
    } else if (line.starts_with(' ') && !finding.notes.empty()) {
      finding.notes.back().append("\n").append(line);
    } else {
      finding.notes.emplace_back(line);
    }
  }
  return finding;
}

bool is_error(const Finding& finding) { return finding.severity == Severity::error; }

std::string test_and_sizes(const TestResult& test) {
  return fmt::format("{}test {}{}", test.hidden ? "hidden " : "", test.name,
                     test.sizes.empty() ? "" : ", with " + test.sizes);
}

// What the launch has to do with cells that were never written; empty if nothing.
std::string note_on_launch(const TestResult& test) {
  if (!test.picture || test.kernels.size() != 1) return "";
  const std::vector<judge::Cell>& cells = test.picture->cells;
  const auto unwritten = std::count(cells.begin(), cells.end(), judge::Cell::unwritten);
  const sim::KernelReport& kernel = test.kernels.front();
  if (unwritten == 0) return "";
  if (kernel.counters.global_store_bytes == 0) {
    return fmt::format("`{}` ran, but no thread stored anything", kernel.name);
  }
  if (unwritten < std::ssize(cells)) return sim::model::describe_shape(kernel);
  return fmt::format("`{}` stored {}, but they never reached `{}`", kernel.name,
                     count_of(kernel.counters.global_store_bytes, "byte"), test.picture->title);
}

Item item_for(const Finding& finding, const Result& result) {
  Item item{finding};
  for (const TestResult& test : result.tests) {
    if (std::find(test.findings.begin(), test.findings.end(), finding) == test.findings.end()) {
      continue;
    }
    item.test = &test;
    if (finding.severity == Severity::note) break;
    // The judge has noted the test in every finding that it has left whole.
    if (finding.notes.empty()) item.finding.notes.push_back("in " + test_and_sizes(test));
    break;
  }
  return item;
}

// One for each group, leaving out tests whose findings or the gate already explain them.
void add_failed_tests(const Result& result, std::vector<Item>& items) {
  std::set<std::string> groups;
  const auto add_first = [&](auto is_wanted) {
    for (const TestResult& test : result.tests) {
      if (is_wanted(test) && test.verdict == judge::Verdict::failed && !has_error(test.findings) &&
          groups.insert(test.group).second) {
        items.push_back({failure_of(test), &test});
      }
    }
  };
  add_first([](const TestResult& test) { return test.prominence != judge::Prominence::none; });
  add_first([](const TestResult& test) { return !test.hidden; });
  add_first([](const TestResult& test) { return test.hidden; });
}

// The smallest wrong output takes the place of the first, whatever its stage.
void lead_with_smallest(std::vector<Item>& items) {
  const auto prominence = [](const Item& item) {
    return item.test != nullptr && item.finding.kind == Kind::test ? item.test->prominence
                                                                   : judge::Prominence::none;
  };
  const auto smallest = std::ranges::find(items, judge::Prominence::leading, prominence);
  const auto first =
      std::ranges::find(items.begin(), smallest, judge::Prominence::in_group, prominence);
  if (smallest != items.end()) std::rotate(first, smallest, smallest + 1);
}

// Groups are a lab's stages, and a fault in a later one may be only a part not yet written. A
// missed technique follows them, and may be why a test outside the groups did not finish.
void sort_by_stage(const Result& result, std::vector<Item>& items) {
  const auto stage_of = [&](const Item& item) {
    if (item.finding.kind == Kind::technique)
      return std::pair(false, std::ssize(result.rubric) - 1);
    if (item.test == nullptr) return std::pair(false, std::ptrdiff_t{-1});
    const auto row = std::find_if(result.rubric.begin(), result.rubric.end(),
                                  [&](auto& other) { return other.name == item.test->group; });
    return std::pair(item.test->hidden, row - result.rubric.begin());
  };
  std::stable_sort(items.begin(), items.end(),
                   [&](const Item& a, const Item& b) { return stage_of(a) < stage_of(b); });
}

void drop_repeated_failures(std::vector<Item>& items) {
  std::set<std::string> said;
  std::erase_if(items, [&](const Item& item) {
    const bool may_repeat = item.finding.locations.empty() || item.finding.kind == Kind::test;
    return may_repeat && !said.insert(item.finding.message).second;
  });
}

// A marker with no code between it and the end of its braces.
std::optional<Location> first_empty_gap(const Sources& sources) {
  for (const judge::SourceFile& source : sources) {
    int number = 0;
    int gap = 0;
    for (const std::string_view whole : split_lines(source.text)) {
      const std::string_view line = trim(whole);
      ++number;
      if (gap > 0 && line.starts_with('}')) return Location{source.name, gap};
      if (gap == 0 && line.find(course::kGapMarker) != std::string_view::npos) gap = number;
      if (!line.empty() && !line.starts_with("//")) gap = 0;
    }
  }
  return std::nullopt;
}

// For an answer whose kernels store nothing yet.
void say_where_to_start(const Result& result, Item& item) {
  Finding& finding = item.finding;
  if (item.test == nullptr || item.test->hidden || !finding.locations.empty()) return;
  if (item.test->kernels.empty())
    finding.notes.insert(finding.notes.begin(), "no kernel was launched");
  if (const auto gap = first_empty_gap(result.sources)) {
    finding.locations = {*gap};
    finding.help = "fill each gap like this one; the lab's README.md explains them";
  }
}

void add_missed_techniques(const Result& result, std::vector<Item>& items) {
  const std::size_t before = items.size();
  for (const Finding& finding : result.findings) {
    if (finding.kind == Kind::technique) {
      items.push_back({finding});
      items.back().finding.severity = Severity::error;  // it keeps the answer from passing
    }
  }
  if (items.size() > before) return;
  for (const judge::RubricRow& row : result.rubric) {
    if (row.category == judge::Category::technique && row.standing == judge::Standing::missed) {
      items.push_back(
          {{Kind::technique, Severity::error, "missed: " + row.name, {}, {row.detail}}});
    }
  }
}

Finding slowness_in(const judge::RubricRow& row, const Result& result) {
  const judge::Speed* timed = judge::speed_in(result, row);
  if (timed == nullptr) return {Kind::speed, Severity::error, row.detail};
  const judge::Speed& speed = *timed;
  Finding finding{Kind::speed, speed.ratio > speed.pass_ratio ? Severity::error : Severity::note,
                  "it takes " + speed_text(speed, result)};
  finding.notes.push_back(fmt::format("the pass mark is {} times the reference, and full marks {}",
                                      figure(speed.pass_ratio), figure(speed.full_ratio)));
  finding.help = "`--html FILE` shows what each line costs, and where the time goes";
  const std::optional<Finding>& cause = result.slowdown;
  if (cause && result.speed && result.speed->name == speed.name) {
    finding.locations = cause->locations;
    finding.names = cause->names;
    finding.notes.push_back(cause->message);
    finding.notes.append_range(cause->notes);
    if (!cause->help.empty()) finding.help = cause->help;
  }
  return finding;
}

// The case whose cause is known comes first.
void add_slowness(const Result& result, std::vector<Item>& items) {
  const auto start = std::ssize(items);
  for (const judge::RubricRow& row : result.rubric) {
    const bool loses_points =
        row.standing == judge::Standing::partial || row.standing == judge::Standing::missed;
    if (row.category != judge::Category::speed || !loses_points) continue;
    const bool is_shown = result.speed && result.speed->name == row.name;
    items.insert(is_shown ? items.begin() + start : items.end(), Item{slowness_in(row, result)});
  }
}

Finding stoppage_of(const Result& result) {
  Kind kind = Kind::not_graded;
  if (result.outcome == judge::Outcome::compile_error) kind = Kind::compile_error;
  if (result.outcome == judge::Outcome::refused) kind = Kind::refused;
  Finding finding = finding_from_text(kind, result.message);
  if (finding.message.empty()) finding.message = verdict_of(result).words;
  if (result.outcome == judge::Outcome::not_graded) {
    // Why a hidden test could not be run stays with that test, which a student's view empties.
    for (const TestResult& test : result.tests) {
      if (test.hidden && !test.message.empty()) finding.notes.push_back(test.message);
    }
    finding.notes.emplace_back("this is no verdict on the code");
  }
  return finding;
}

}  // namespace

bool is_unstarted(const Result& result) {
  return !result.failures.empty() && result.failures.front() == "start";
}

std::vector<Item> diagnostics_of(const Result& result) {
  std::vector<Item> items;
  const auto add_findings = [&](auto is_wanted) {
    for (const Finding& finding : result.findings) {
      if (finding.kind != Kind::technique && is_wanted(finding)) {
        items.push_back(item_for(finding, result));
      }
    }
  };
  const bool is_graded = result.outcome == judge::Outcome::graded;
  const bool findings_explain =
      has_error(result.findings) &&
      (result.outcome == judge::Outcome::compile_error || result.message.empty());
  if (!is_graded && !findings_explain) items.push_back({stoppage_of(result)});
  add_findings(is_error);
  if (is_graded && !result.message.empty()) {
    items.push_back({finding_from_text(Kind::gate, result.message)});
    items.back().finding.help =
        "do the arithmetic in a kernel that you wrote, not on the host or in a library";
  } else if (is_graded) {
    add_failed_tests(result, items);
    add_missed_techniques(result, items);
    sort_by_stage(result, items);
    lead_with_smallest(items);
    drop_repeated_failures(items);
    if (is_unstarted(result) && !items.empty()) say_where_to_start(result, items.front());
  }
  if (!result.passed) add_slowness(result, items);
  add_findings([](const Finding& finding) { return finding.severity == Severity::warning; });
  if (result.passed) add_slowness(result, items);
  add_findings([](const Finding& finding) { return finding.severity == Severity::note; });
  return items;
}

bool has_unset_values(const TestResult& test) {
  return std::any_of(test.findings.begin(), test.findings.end(), [](const Finding& finding) {
    return finding.kind == Kind::uninitialized && is_error(finding);
  });
}

std::string symptom_of(const TestResult& test) {
  return test.picture && has_unset_values(test) ? "" : test.message;
}

Finding failure_of(const TestResult& test) {
  Finding finding = finding_from_text(Kind::test, test.message);
  if (!finding.message.empty()) {
    if (const std::string note = note_on_launch(test); !note.empty()) finding.notes.push_back(note);
    if (test.trace) add_trace(*test.trace, finding);
    finding.notes.push_back("in " + test_and_sizes(test));
    return finding;
  }
  finding.message = test_and_sizes(test) + " fails";
  if (test.hidden && test.sizes.empty()) {
    finding.help =
        "its sizes and values stay hidden; think of a case that your own tests leave out";
  }
  return finding;
}

std::string explain_test(const TestResult& test, const Result& result) {
  std::string text;
  for (const Finding& finding : test.findings) {
    if (is_error(finding)) text += render_finding(finding, result.sources);
  }
  if (text.empty() || !symptom_of(test).empty())
    text += render_finding(failure_of(test), result.sources);
  return text;
}

}  // namespace gpulab::report
