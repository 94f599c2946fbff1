#include "classroom/term/term_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "classroom/page_parts.h"
#include "report/wording.h"
#include "support/statistics.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

using report::Html;
using report::html;
using report::percent_text;

constexpr double kLowShare = 0.6;
constexpr double kSteepFall = 0.25;
constexpr std::size_t kMostMistakes = 12;

std::vector<Html> student_row(const Standing& standing) {
  return {html(R"(<a href="feedback/{0}.txt">{0}</a>)", standing.student.id),
          standing.student.name};
}

Html remark_list(const Remarks& remarks) {
  Html list;
  for (const auto& [text, students] : remarks) {
    HtmlTable rows;
    for (const Standing* standing : students) rows.push_back(student_row(*standing));
    list += rows.empty() ? html("<p>{}</p>\n", report::prose(text))
                         : folded(html("<span>{} ({})</span>", report::prose(text), rows.size()),
                                  html_table({}, rows));
  }
  return list;
}

// An extra-credit lab that was left out is no sign of trouble.
std::vector<std::string> signs_of_trouble(const Standing& standing, const TermSummary& summary) {
  std::vector<std::string> signs;
  std::vector<double> shares;
  std::size_t late = 0;
  for (std::size_t i = 0; i < standing.labs.size(); ++i) {
    const LabMark& mark = standing.labs[i];
    const TermLab& lab = summary.labs[i].lab->rules();
    if (lab.is_extra) continue;
    if (mark.is_missing) signs.push_back("nothing for " + lab.name);
    if (mark.value) shares.push_back(mark.share());
    late += mark.is_late ? 1 : 0;
  }
  if (!shares.empty() && mean(shares) < kLowShare)
    signs.push_back("averages " + percent_text(mean(shares)));
  if (shares.size() > 1) {
    const double before = mean({shares.begin(), shares.end() - 1});
    if (before - shares.back() >= kSteepFall) {
      signs.push_back("fell from " + percent_text(before) + " to " + percent_text(shares.back()));
    }
  }
  if (late > 1) signs.push_back(fmt::format("late {} times", late));
  return signs;
}

std::string total_text(const Standing& standing) {
  return standing.total ? format_mark(*standing.total) + "%" : "open";
}

Html falling_behind(const TermSummary& summary) {
  std::multimap<std::pair<long, double>, std::vector<Html>> by_urgency;
  for (const Standing& standing : summary.standings) {
    const std::vector<std::string> signs = signs_of_trouble(standing, summary);
    if (signs.empty()) continue;
    std::vector<Html> row = student_row(standing);
    row.append_range(std::vector<Html>{total_text(standing), join(signs, "; ")});
    by_urgency.emplace(std::pair(-std::ssize(signs), standing.total.value_or(100)), std::move(row));
  }
  return report::section(
      "behind", fmt::format("Falling behind ({})", by_urgency.size()),
      html_table({"Id", "Name", "Total", "Why"},
                 by_urgency | std::views::values | std::ranges::to<HtmlTable>()));
}

Html lab_table(const TermSummary& summary) {
  HtmlTable rows;
  for (std::size_t i = 0; i < summary.labs.size(); ++i) {
    const TermLab& lab = summary.labs[i].lab->rules();
    const auto count = [&](auto holds) {
      return std::to_string(std::ranges::count_if(
          summary.standings, [&](const Standing& one) { return std::invoke(holds, one.labs[i]); }));
    };
    std::vector<double> shares;
    for (const Standing& one : summary.standings) {
      if (one.labs[i].value) shares.push_back(one.labs[i].share());
    }
    rows.push_back({lab.name, summary.policy.calendar.show(lab.due),
                    fmt::format("{:g}{}", lab.weight, lab.is_extra ? " extra" : ""),
                    shares.empty() ? "" : percent_text(mean(shares)),
                    shares.empty() ? "" : percent_text(median(shares)), count(&LabMark::is_missing),
                    count(&LabMark::is_late), count(&LabMark::is_open)});
  }
  return html_table({"Lab", "Due", "Weight", "Mean", "Median", "Missing", "Late", "Open"}, rows);
}

// A mistake recurs if it is made in several labs. First come those that the same students repeat.
Html recurring_mistakes(const TermSummary& summary) {
  using Labs = std::vector<std::string>;
  std::map<std::string, std::map<const Standing*, Labs>> makers;
  std::map<std::string, std::map<std::size_t, std::size_t>> counts;  // by lab
  for (const Standing& standing : summary.standings) {
    for (std::size_t i = 0; i < standing.labs.size(); ++i) {
      if (standing.labs[i].attempt == nullptr) continue;
      for (const std::string& cause : standing.labs[i].attempt->causes) {
        makers[cause][&standing].push_back(summary.labs[i].lab->rules().name);
        ++counts[cause][i];
      }
    }
  }
  std::multimap<std::size_t, Html, std::greater<>> by_repeaters;
  for (const auto& [cause, students] : makers) {
    if (counts[cause].size() < 2) continue;
    HtmlTable rows;
    for (const auto& [standing, labs] : students) {
      if (labs.size() > 1) rows.emplace_back(student_row(*standing)).emplace_back(join(labs, ", "));
    }
    std::vector<std::string> spread;
    for (const auto& [lab, count] : counts[cause])
      spread.push_back(fmt::format("{} in {}", count, summary.labs[lab].lab->rules().name));
    by_repeaters.emplace(rows.size(),
                         folded(count_html(cause, rows.size(), summary.standings.size(), "bad"),
                                html("<p>Students who made it: {}.</p>", join(spread, ", ")) +
                                    html_table({}, rows)));
  }
  Html list;
  for (const Html& entry : by_repeaters | std::views::values | std::views::take(kMostMistakes))
    list += entry;
  return list;
}

Html mark_cell(const LabMark& mark) {
  if (mark.is_open()) return report::pill("caution", "open");
  if (mark.is_excused) return report::pill("faint", "excused");
  const Html value = format_mark(*mark.value) + "/" + format_mark(mark.out_of) + " ";
  if (mark.is_missing) return value + report::pill("bad", "missing");
  if (mark.is_staffs) return value + report::pill("accent", "staff");
  return mark.is_late ? value + report::pill("caution", "late") : value;
}

Html everyone(const TermSummary& summary) {
  const bool has_slip_days = summary.policy.late.slip_days > 0;
  Row titles = {"Id", "Name", "Total"};
  if (has_slip_days) titles.emplace_back("Slip days left");
  for (const TermColumn& column : summary.labs) titles.push_back(column.lab->rules().name);
  HtmlTable rows;
  for (const Standing& standing : summary.standings) {
    std::vector<Html>& row = rows.emplace_back(student_row(standing));
    row.emplace_back(total_text(standing));
    const auto [least, most] = standing.slip;
    if (has_slip_days)
      row.emplace_back(least == most ? std::to_string(most) : fmt::format("{} to {}", least, most));
    for (const LabMark& mark : standing.labs) row.push_back(mark_cell(mark));
  }
  return html_table(titles, rows);
}

// A term may have more labs than the page has room for.
Html scrolling(const Html& table) {
  return html(R"(<div style="overflow-x: auto">{}</div>)", table);
}

}  // namespace

std::string term_page(const TermSummary& summary) {
  Html notes;
  for (const std::string& note : summary.notes) notes += html("<p>{}</p>\n", report::prose(note));
  Html body = html("<h1>The term</h1>\n") + report::section("notes", "Notes", notes);
  body += report::section("questions", "Questions for a person", remark_list(summary.questions));
  body += report::section("labs", "Labs", scrolling(lab_table(summary)));
  body +=
      report::section("mistakes", "Mistakes that recur, by students who made one in several labs",
                      recurring_mistakes(summary));
  body += report::section("look", "Needs a person's look", remark_list(summary.looks));
  body += falling_behind(summary) + moved_marks(summary.moves);
  body += report::section("everyone", "Everyone", scrolling(everyone(summary)));
  return report::page("The term", body);
}

}  // namespace gpulab::classroom
