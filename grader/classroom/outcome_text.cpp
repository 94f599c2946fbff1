#include "classroom/outcome_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "classroom/csv.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

constexpr std::string_view kClassPage = "class.html";

std::string id_and_name(const std::string& id, const std::string& name) {
  return name.empty() ? id : id + "  " + name;
}

std::string counts_line(const ClassOutcome& outcome) {
  const std::vector<Mark>& marks = outcome.summary.marks;
  const auto count = [&](const std::function<bool(const Mark&)>& test) {
    return std::ranges::count_if(marks, test);
  };
  const auto late = count([](const Mark& mark) { return mark.student.late; });
  return fmt::format("  {} marked, {} missing, {}, {} unmatched, {} for a person to look at\n",
                     count([](const Mark& mark) { return mark.value && mark.student.row; }),
                     count([](const Mark& mark) { return mark.status == Status::missing; }),
                     outcome.knows_lateness ? fmt::format("{} late", late) : "lateness unknown",
                     outcome.summary.unmatched().size(), count(&Mark::needs_a_look));
}

std::string student_lists(const ClassOutcome& outcome) {
  const std::vector<std::string> moved = move_lines(outcome.moves);
  std::vector<std::string> kept;
  std::vector<std::string> looks;
  for (const Mark& mark : outcome.summary.marks) {
    const std::string who = id_and_name(mark.student.id, mark.student.name) + ": ";
    if (mark.needs_a_look()) looks.push_back(who + join(mark.student.concerns, "; "));
    if (!mark.has_staff_entry()) continue;
    kept.push_back(who + mark.staff_entry());
    if (mark.value && !mark.staff_mark.empty()) {
      kept.back() +=
          "; gpulab's is " + format_mark(*mark.value * outcome.out_of / outcome.summary.maximum);
    }
  }
  std::vector<std::string> unmatched;
  for (const auto& [work, doubt] : outcome.summary.unmatched())
    unmatched.push_back("`" + work + "`: " + doubt);
  return listing(count_of(moved.size(), "mark") + " moved", moved, kClassPage, moved.size()) +
         listing("kept as staff entered them", kept, kClassPage) +
         listing("for a person to look at", looks, kClassPage) +
         listing("files that are nobody's", outcome.summary.strays, kClassPage) +
         listing("unmatched", unmatched, kClassPage);
}

}  // namespace

std::string listing(const std::string& heading, const std::vector<std::string>& lines,
                    std::string_view page, std::size_t most) {
  if (lines.empty()) return "";
  std::string text = "\n" + heading + ":\n";
  for (std::size_t i = 0; i < std::min(lines.size(), most); ++i) {
    text += "  " + printable_line(lines[i]) + "\n";
  }
  if (lines.size() > most) text += fmt::format("  and {} more, in {}\n", lines.size() - most, page);
  return text;
}

std::vector<std::string> move_lines(const std::vector<Move>& moves) {
  std::vector<std::string> lines;
  for (const Move& move : moves) {
    lines.push_back(fmt::format("{}: {} -> {}", id_and_name(move.id, move.name), or_none(move.from),
                                or_none(move.to)));
  }
  return lines;
}

std::string outcome_text(const ClassOutcome& outcome, const std::filesystem::path& out) {
  const ClassSummary& summary = outcome.summary;
  const auto students =
      std::ranges::count_if(summary.marks, [](const Mark& mark) { return !mark.is_unmatched(); });
  std::string text =
      fmt::format("{}: {}, {} graded in this run\n", printable_line(summary.title),
                  count_of(students, "student"), count_of(outcome.newly_graded, "submission"));
  text += counts_line(outcome) + student_lists(outcome);
  text += fmt::format("\nread    {}\nimport  {} (column `{}`, out of {})\n",
                      (out / "class.html").string(), (out / outcome.gradebook.filename()).string(),
                      printable_line(outcome.column), format_mark(outcome.out_of));
  for (const std::string& note : summary.notes) text += note + "\n";
  if (!summary.advisory().empty())
    text += "these marks are advisory: " + printable(summary.advisory()) + "\n";
  return text;
}

std::string unfinished_business(const ClassOutcome& outcome) {
  const std::vector<Mark>& marks = outcome.summary.marks;
  std::vector<std::string> lines;
  const auto first = std::ranges::find_if(marks, std::mem_fn(&Mark::is_open));
  if (first != marks.end()) {
    const auto open = std::count_if(first, marks.end(), std::mem_fn(&Mark::is_open));
    lines.push_back(fmt::format("{} not graded; run this again to retry. For {}: {}",
                                count_of(open, "student was", "students were"), first->student.id,
                                join(first->student.concerns, "; ")));
  }
  if (const auto unmatched = outcome.summary.unmatched(); !unmatched.empty()) {
    lines.push_back(fmt::format(
        "{} unmatched, with no mark entered; give each an [[assign]] or a [[dismiss]] in {}, with "
        "work = \"{}\" for the first",
        count_of(unmatched.size(), "submission is", "submissions are"),
        outcome.adjustments.string(),
        replace_all(replace_all(printable_line(unmatched.begin()->first), "\\", "\\\\"), "\"",
                    "\\\"")));
  }
  return join(lines, "\n");
}

}  // namespace gpulab::classroom
