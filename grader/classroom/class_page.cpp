#include "classroom/class_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>

#include "classroom/csv.h"
#include "classroom/page_parts.h"
#include "support/statistics.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

using report::Html;
using report::html;
using Counts = std::vector<std::pair<std::string, std::size_t>>;

constexpr std::size_t kScoreBins = 10;
constexpr std::size_t kMostCommon = 12;
constexpr std::size_t kMostStrays = 200;

std::string optional_mark(const std::optional<double>& mark) {
  return mark ? format_mark(*mark) : "";
}

Html link_to_feedback(const Mark& mark) {
  const bool has_feedback = mark.student.handed_in || mark.value;
  return has_feedback ? html(R"(<a href="feedback/{0}.txt">{0}</a>)", mark.student.id)
                      : Html(mark.student.id);
}

Html bar_chart(const Counts& counts, std::string_view tone) {
  const std::size_t most = std::ranges::max(counts | std::views::values);
  Html chart;
  for (const auto& [label, count] : counts) chart += count_html(label, count, most, tone);
  return chart;
}

Html score_spread(const ClassSummary& summary) {
  const double width = summary.maximum / kScoreBins;
  Counts bins = {{"full marks", 0}};
  for (std::size_t i = kScoreBins; i-- > 0;) {
    const double low = width * static_cast<double>(i);
    bins.emplace_back(format_mark(low) + " to under " + format_mark(low + width), 0);
  }
  std::vector<double> values;
  for (const Mark& mark : summary.marks) {
    if (!mark.value) continue;
    values.push_back(*mark.value);
    const auto bin = static_cast<std::size_t>(*mark.value * kScoreBins / summary.maximum + 1e-9);
    ++bins[kScoreBins - std::min(bin, kScoreBins)].second;
  }
  if (values.empty()) return html("<p>Nobody has a mark.</p>");
  return html("<p>{} of {} have a mark. The mean is {} and the median {}, out of {}.</p>\n",
              values.size(), summary.marks.size(), format_mark(mean(values)),
              format_mark(median(values)), format_mark(summary.maximum)) +
         bar_chart(bins, "accent");
}

// Each opens on the students who have it. A full bar is everybody who was graded.
Html commonest(const std::vector<Mark>& marks, Mark::Troubles Mark::* troubles) {
  std::map<std::string, HtmlTable> students;
  for (const Mark& mark : marks) {
    for (const auto& [name, detail] : mark.*troubles) {
      students[name].push_back({link_to_feedback(mark), mark.student.name, report::prose(detail)});
    }
  }
  Counts counts;
  for (const auto& [name, rows] : students) counts.emplace_back(name, rows.size());
  std::ranges::stable_sort(counts, std::greater(), &Counts::value_type::second);
  counts.resize(std::min(counts.size(), kMostCommon));
  const std::size_t graded = std::ranges::count(marks, Status::graded, &Mark::status);
  Html list;
  for (const auto& [name, count] : counts) {
    list += folded(count_html(name, count, std::max(graded, count), "bad"),
                   html_table({}, students.at(name)));
  }
  return list;
}

Html speed_spread(const std::vector<Mark>& marks, bool measured) {
  constexpr std::array kLimits = {1.0, 1.25, 1.5, 2.0, 3.0, 5.0, 10.0};
  Counts bins;
  for (const double limit : kLimits) bins.emplace_back(fmt::format("up to {}×", limit), 0);
  bins.emplace_back("slower", 0);
  std::vector<double> ratios;
  for (const Mark& mark : marks) {
    if (!mark.speed || mark.speed->measured != measured) continue;
    ratios.push_back(mark.speed->ratio);
    ++bins[std::lower_bound(kLimits.begin(), kLimits.end(), ratios.back()) - kLimits.begin()]
          .second;
  }
  if (ratios.empty()) return {};
  return html("<p>{} time over the reference's, for {}. The median is {:.2f}×.</p>\n",
              measured ? "Measured" : "Modelled", count_of(ratios.size(), "right answer"),
              median(ratios)) +
         bar_chart(bins, "good");
}

std::string speed_text(const Mark& mark) {
  if (!mark.speed) return "";
  return fmt::format("{:.2f} {}", mark.speed->ratio,
                     mark.speed->measured ? "measured" : "modelled");
}

std::string remarks(const Mark& mark) {
  std::vector<std::string> all = mark.student.concerns;
  if (mark.is_unmatched()) all.push_back("unmatched: " + mark.student.doubt);
  all.insert(all.end(), mark.adjustments.begin(), mark.adjustments.end());
  if (mark.has_staff_entry()) all.push_back("kept " + mark.staff_entry());
  return join(all, "; ");
}

Html student_section(std::string_view id, std::string_view title, const std::vector<Mark>& marks,
                     const std::function<bool(const Mark&)>& belongs) {
  HtmlTable rows;
  for (const Mark& mark : marks) {
    if (!belongs(mark)) continue;
    rows.push_back({link_to_feedback(mark), mark.student.name, optional_mark(mark.raw),
                    optional_mark(mark.value), speed_text(mark), report::prose(remarks(mark))});
  }
  return report::section(
      id, fmt::format("{} ({})", title, rows.size()),
      html_table({"Id", "Name", "Raw", "Mark", "Time", "Remarks"}, rows, "students"));
}

Html unmatched_work(const ClassSummary& summary) {
  HtmlTable rows;
  for (const auto& [work, doubt] : summary.unmatched()) {
    rows.push_back({printable_line(work), doubt});
  }
  if (rows.empty()) return {};
  return report::section(
      "unmatched", fmt::format("Unmatched: no mark entered ({})", rows.size()),
      report::prose("Give each an `[[assign]]` or a `[[dismiss]]` in the adjustments.") +
          html_table({"Work", "Why"}, rows));
}

Html assigned_work(const std::vector<Assignment>& assignments) {
  HtmlTable rows;
  for (const Assignment& one : assignments) {
    rows.push_back(
        {one.work, one.students.empty() ? "dismissed" : join(one.students, ", "), one.reason});
  }
  return report::section("assigned", "Assigned or dismissed by staff",
                         html_table({"Work", "Students", "Reason"}, rows));
}

Html stray_files(const std::vector<std::string>& strays) {
  HtmlTable rows;
  for (std::size_t i = 0; i < std::min(strays.size(), kMostStrays); ++i) {
    rows.push_back({strays[i]});
  }
  return report::section("strays", fmt::format("Files that are nobody's ({})", strays.size()),
                         html_table({}, rows));
}

Html voided_tests(const std::vector<Void>& voids) {
  HtmlTable rows;
  for (const Void& one : voids) rows.push_back({one.test, one.reason});
  return report::section("voided", "Voided tests", html_table({"Test", "Reason"}, rows));
}

}  // namespace

std::string ClassSummary::advisory() const {
  const auto found = std::ranges::find_if(marks, [](const Mark& mark) {
    return mark.status == Status::graded && !mark.advisory.empty();
  });
  return found == marks.end() ? "" : found->advisory;
}

std::map<std::string, std::string> ClassSummary::unmatched() const {
  std::map<std::string, std::string> doubts;
  for (const Mark& mark : marks) {
    if (!mark.is_unmatched()) continue;
    const Student& student = mark.student;
    // In a group, the doubt may be about one member.
    const bool names_them = student.work.contains(student.name);
    doubts.emplace(student.work, (names_them ? "" : student.name + ": ") + student.doubt);
  }
  return doubts;
}

std::string class_page(const ClassSummary& summary) {
  const std::vector<Mark>& marks = summary.marks;
  Html body = html("<h1>{}</h1>\n", summary.title);
  body += report::section("advisory", "These marks are advisory", summary.advisory());
  Html notes;
  for (const std::string& note : summary.notes) notes += html("<p>{}</p>\n", note);
  body += report::section("notes", "Notes", notes) + unmatched_work(summary);
  body += report::section("scores", "Marks", score_spread(summary));
  body += student_section("look", "Needs a person's look", marks, &Mark::needs_a_look);
  body += student_section("kept", "Entered by staff, and kept", marks, &Mark::has_staff_entry);
  body += stray_files(summary.strays);
  body += student_section("missing", "Missing", marks,
                          [](const Mark& mark) { return mark.status == Status::missing; });
  body +=
      student_section("late", "Late", marks, [](const Mark& mark) { return mark.student.late; });
  body +=
      moved_marks(summary.moves) + voided_tests(summary.voids) + assigned_work(summary.assignments);
  body += report::section("findings", "Commonest mistakes, by students",
                          commonest(marks, &Mark::causes));
  body += report::section("tests", "Tests failed most, by students",
                          commonest(marks, &Mark::failed_tests));
  body +=
      report::section("speeds", "Speeds", speed_spread(marks, true) + speed_spread(marks, false));
  body += student_section("everyone", "Everyone", marks, [](const Mark&) { return true; });
  return report::page(summary.title, body);
}

std::string score_table(const ClassSummary& summary) {
  Table table = {{"id", "name", "status", "late", "in gradebook", "raw", "mark", "out of",
                  "correctness", "technique", "speed", "time over reference", "advisory", "remarks",
                  "work"}};
  for (const Mark& mark : summary.marks) {
    const Student& student = mark.student;
    const auto category = [&](std::size_t i) {
      return mark.status == Status::graded ? format_mark(mark.categories.at(i)) : "";
    };
    table.push_back({student.id, printable_line(student.name),
                     std::string(status_name(mark.status)), student.late ? "yes" : "no",
                     student.row && mark.value && mark.staff_mark.empty() ? "yes" : "no",
                     optional_mark(mark.raw), optional_mark(mark.value),
                     format_mark(summary.maximum), category(0), category(1), category(2),
                     speed_text(mark), mark.advisory, printable_line(remarks(mark)),
                     printable_line(student.work)});
    for (std::string& cell : table.back()) cell = as_text_cell(cell);
  }
  return write_csv(table);
}

}  // namespace gpulab::classroom
