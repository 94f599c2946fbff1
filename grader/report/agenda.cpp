#include "report/agenda.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/finding_text.h"
#include "report/wording.h"
#include "support/text.h"

namespace gpulab::report {
namespace {

using judge::Result;
using judge::TestResult;
using sim::Finding;
using sim::Severity;

// The first line is the headline. The others are notes, with the indented lines that follow them.
Finding finding_from_text(std::string kind, std::string_view text) {
  constexpr std::string_view kHelp = "help: ";
  Finding finding{.kind = std::move(kind)};
  for (const std::string_view line : split_lines(text)) {
    if (trim(line).empty()) continue;
    if (finding.message.empty()) {
      finding.message = line;
    } else if (line.starts_with(kHelp) && finding.help.empty()) {
      finding.help = line.substr(kHelp.size());
    } else if (line.starts_with(' ') && !finding.notes.empty()) {
      finding.notes.back().append("\n").append(line);
    } else {
      finding.notes.emplace_back(line);
    }
  }
  return finding;
}

bool is_error(const Finding& finding) { return finding.severity == Severity::error; }

bool has_error(const std::vector<Finding>& findings) {
  return std::any_of(findings.begin(), findings.end(), is_error);
}

std::string test_and_sizes(const TestResult& test) {
  return fmt::format("{}test {}{}", test.hidden ? "hidden " : "", test.name,
                     test.sizes.empty() ? "" : " (" + test.sizes + ")");
}

Item item_for(const Finding& finding, const Result& result) {
  Item item{finding};
  for (const TestResult& test : result.tests) {
    if (std::find(test.findings.begin(), test.findings.end(), finding) == test.findings.end()) {
      continue;
    }
    item.test = &test;
    if (finding.severity == Severity::note) break;
    const bool has_sizes = std::any_of(finding.notes.begin(), finding.notes.end(), [&](auto& note) {
      return !test.sizes.empty() && note.find(test.sizes) != std::string::npos;
    });
    if (!has_sizes) item.finding.notes.push_back("in " + test_and_sizes(test));
    break;
  }
  return item;
}

// One for each group, leaving out tests whose findings or the gate already explain them.
void add_failed_tests(const Result& result, std::vector<Item>& items) {
  std::set<std::string> groups;
  for (const bool hidden : {false, true}) {
    for (const TestResult& test : result.tests) {
      if (test.hidden == hidden && test.verdict == judge::Verdict::failed &&
          !has_error(test.findings) && groups.insert(test.group).second) {
        items.push_back({failure_of(test), &test});
      }
    }
  }
}

void add_missed_techniques(const Result& result, std::vector<Item>& items) {
  const std::size_t before = items.size();
  for (const Finding& finding : result.findings) {
    if (finding.kind == "technique") items.push_back({finding});
  }
  if (items.size() > before) return;
  for (const judge::RubricRow& row : result.rubric) {
    if (row.category == judge::Category::technique && row.standing == judge::Standing::missed) {
      items.push_back({{"technique", Severity::note, "missed: " + row.name, {}, {row.detail}}});
    }
  }
}

void add_slowness(const Result& result, std::vector<Item>& items) {
  const bool lost_points = std::any_of(result.rubric.begin(), result.rubric.end(), [](auto& row) {
    return row.category == judge::Category::speed &&
           (row.standing == judge::Standing::partial || row.standing == judge::Standing::missed);
  });
  if (!result.speed || !lost_points) return;
  const judge::Speed& speed = *result.speed;
  Finding finding{"speed", Severity::note, "it takes " + speed_text(speed)};
  finding.notes.push_back(fmt::format("the pass mark is {} times the reference, and full marks {}",
                                      figure(speed.pass_ratio), figure(speed.full_ratio)));
  const auto longest =
      std::max_element(result.kernels.begin(), result.kernels.end(),
                       [](const auto& a, const auto& b) { return a.time.ms < b.time.ms; });
  if (longest != result.kernels.end() && !longest->time.limits.empty()) {
    finding.notes.push_back(fmt::format("in the model, what holds `{}` up most is: {}",
                                        longest->name, longest->time.bottleneck()));
  }
  finding.help = "`--html FILE` shows what each line costs, and where the time goes";
  items.push_back({finding});
}

Finding stoppage_of(const Result& result) {
  Finding finding = finding_from_text(name_of(result.outcome), result.message);
  if (finding.message.empty()) finding.message = verdict_of(result).words;
  if (result.outcome == judge::Outcome::not_graded) {
    finding.notes.emplace_back("gpulab could not do its job; this is no verdict on the code");
  }
  return finding;
}

}  // namespace

std::vector<Item> agenda_of(const Result& result) {
  std::vector<Item> items;
  const auto add_findings = [&](auto is_wanted) {
    for (const Finding& finding : result.findings) {
      if (finding.kind != "technique" && is_wanted(finding)) {
        items.push_back(item_for(finding, result));
      }
    }
  };
  const bool is_graded = result.outcome == judge::Outcome::graded;
  const bool compiler_explains =
      result.outcome == judge::Outcome::compile_error && has_error(result.findings);
  if (!is_graded && !compiler_explains) items.push_back({stoppage_of(result)});
  add_findings(is_error);
  if (is_graded && !result.message.empty()) {
    items.push_back({finding_from_text("gate", result.message)});
  } else if (is_graded) {
    add_failed_tests(result, items);
  }
  add_missed_techniques(result, items);
  if (!result.passed) add_slowness(result, items);
  add_findings([](const Finding& finding) { return finding.severity == Severity::warning; });
  if (result.passed) add_slowness(result, items);
  add_findings([](const Finding& finding) { return finding.severity == Severity::note; });
  return items;
}

Finding failure_of(const TestResult& test) {
  Finding finding = finding_from_text("test", test.message);
  if (!finding.message.empty()) {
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
  if (text.empty() || !test.message.empty()) text += render_finding(failure_of(test), {});
  return text;
}

}  // namespace gpulab::report
