#include "classroom/term/term_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "classroom/outcome_text.h"
#include "classroom/student_files.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

std::string in_the_gradebook(double share, double out_of, const TermColumn& column) {
  if (out_of == column.out_of) return "";
  return fmt::format(", which is {} of {} in the gradebook", format_mark(share * column.out_of),
                     format_mark(column.out_of));
}

std::string lab_feedback(const LabMark& mark, const TermColumn& column) {
  const GradedLab& lab = column.lab->graded();
  std::string text = "\n" + printable_line(lab.name + ": " + lab.title) + "\n";
  // Why is for staff: it may name their files, or another student.
  if (mark.is_open()) return text + "  You have no mark yet.\n";
  for (const std::string& fact : mark.facts) text += "  " + printable_line(fact) + "\n";
  for (const SumLine& line : mark.sum) {
    const char* sign = &line == &mark.sum[0] ? " " : line.points < 0 ? "-" : "+";
    text += fmt::format("  {} {:>6}  {}\n", sign, format_mark(std::abs(line.points)),
                        printable_line(line.reason));
  }
  if (!mark.value) return text;
  return text + fmt::format("  = {:>6}  of {}{}\n", format_mark(*mark.value),
                            format_mark(mark.out_of),
                            in_the_gradebook(mark.share(), mark.out_of, column));
}

std::string total_feedback(const Standing& standing, const TermSummary& summary) {
  if (!standing.staff_total.empty()) return "Staff have entered your total in the gradebook.\n";
  if (!standing.total) return "You have no total yet.\n";
  std::string text = "Your total over the labs so far, each by its weight:\n";
  double weights = 0;
  const char* sign = " ";
  for (std::size_t i = 0; i < standing.labs.size(); ++i) {
    const LabMark& mark = standing.labs[i];
    const TermLab& lab = summary.labs[i].lab->rules();
    if (!mark.value) continue;
    text += fmt::format("  {} {:g} × {}/{}  {}{}\n", std::exchange(sign, "+"), lab.weight,
                        format_mark(*mark.value), format_mark(mark.out_of), lab.name,
                        lab.is_extra ? ", as extra credit" : "");
    if (!lab.is_extra) weights += lab.weight;
  }
  return text + fmt::format("  out of {:g} is {}%{}\n", weights, format_mark(*standing.total),
                            in_the_gradebook(*standing.total / 100, 100, summary.total));
}

std::vector<std::string> remark_lines(const Remarks& remarks) {
  constexpr std::size_t kMostNamed = 4;
  std::vector<std::string> lines;
  for (const auto& [text, students] : remarks) {
    std::vector<std::string> ids;
    for (const Standing* one : students | std::views::take(kMostNamed))
      ids.push_back(one->student.id);
    if (students.size() > kMostNamed)
      ids.push_back(fmt::format("{} more", students.size() - kMostNamed));
    lines.push_back(ids.empty() ? text : text + " (" + join(ids, ", ") + ")");
  }
  return lines;
}

}  // namespace

std::string term_feedback(const Standing& standing, const TermSummary& summary,
                          const Leaderboard& leaderboard) {
  std::string text = "For " + name_and_id(standing.student) + "\n";
  for (std::size_t i = 0; i < standing.labs.size(); ++i) {
    text += lab_feedback(standing.labs[i], summary.labs[i]);
    const std::string alias = leaderboard.alias(standing, i);
    if (!alias.empty()) text += "  On this lab's leaderboard you are " + alias + ".\n";
  }
  text += "\n";
  if (summary.policy.late.slip_days > 0 && standing.slip.least == standing.slip.most) {
    text += fmt::format("Slip days left: {} of {}\n", standing.slip.most,
                        summary.policy.late.slip_days);
  }
  return text + total_feedback(standing, summary);
}

TermOutcome term_outcome(const TermSummary& summary, const std::vector<Move>& moved,
                         const std::filesystem::path& folder,
                         const std::filesystem::path& gradebook) {
  const auto totals = std::ranges::count_if(
      summary.standings, [](const Standing& one) { return one.total.has_value(); });
  std::string text = fmt::format("{} of {} graded; {} of {} have a total\n", summary.labs.size(),
                                 count_of(summary.policy.labs.size(), "lab"), totals,
                                 count_of(summary.standings.size(), "student"));
  std::vector<TermColumn> columns = summary.labs;
  columns.push_back(summary.total);
  for (const TermColumn& column : columns) {
    text += fmt::format("  {} goes in {}column `{}`, out of {}\n",
                        column.lab ? column.lab->rules().name : "the total",
                        column.is_new ? "the new " : "", printable_line(column.title),
                        format_mark(column.out_of));
  }
  text += listing(count_of(moved.size(), "mark") + " moved", move_lines(moved), "term.html");
  text += listing("for a person to look at", remark_lines(summary.looks), "term.html");
  text += listing("questions for a person", remark_lines(summary.questions), "term.html");
  text += fmt::format("\nread    {}\nimport  {}\n", (folder / "term.html").string(),
                      gradebook.string());
  for (const std::string& note : summary.notes) text += printable_line(note) + "\n";
  if (summary.questions.empty()) return {text};
  return {text, fmt::format("{} open; no mark or total that depends on one is entered",
                            count_of(summary.questions.size(), "question is", "questions are"))};
}

}  // namespace gpulab::classroom
