#include "classroom/grade_column.h"

#include <fmt/core.h>

#include <algorithm>

#include "classroom/student.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

// Case and spacing make no other title.
std::string plain_title(std::string_view title) {
  std::string plain = to_lower(replace_all(title, "\u00a0", " "));
  while (plain.contains("  ")) plain = replace_all(plain, "  ", " ");
  return std::string(trim(plain));
}

struct AssignmentTitle {
  std::string title;
  std::string number;
};

// Without what an export adds: Canvas's "Lab 5 (5150)", and Moodle's "Assignment: Lab 5 (Real)".
AssignmentTitle assignment_in(const Sheet& sheet, std::size_t column) {
  std::string title = plain_title(sheet.header[column]);
  const std::size_t open = title.rfind(" (");
  if (open == std::string::npos || !title.ends_with(')')) return {title};
  const std::string inside = title.substr(open + 2, title.size() - open - 3);
  if (sheet.kind == SheetKind::canvas && is_number(inside)) return {title.substr(0, open), inside};
  if (sheet.kind != SheetKind::class_list || inside != "real") return {title};
  constexpr std::string_view kActivity = "assignment: ";
  title.resize(open);
  return {title.substr(title.starts_with(kActivity) ? kActivity.size() : 0)};
}

bool can_take_grades(const Sheet& sheet, std::size_t column) {
  if (sheet.kind == SheetKind::moodle_worksheet && sheet.column(Role::grade)) {
    return sheet.roles[column] == Role::grade;
  }
  return sheet.roles[column] == Role::other && !is_lms_column(sheet, sheet.header[column]);
}

std::vector<std::size_t> columns_called(const Sheet& sheet, const std::vector<std::string>& names) {
  std::vector<std::size_t> as_typed;
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < sheet.header.size(); ++i) {
    const auto is_its = [&](const std::string& name) {
      return is_among(plain_title(name),
                      {plain_title(sheet.header[i]), assignment_in(sheet, i).title});
    };
    if (std::ranges::any_of(names, is_its)) found.push_back(i);
    if (names == Row{sheet.header[i]}) as_typed.push_back(i);
  }
  return as_typed.empty() ? found : as_typed;
}

std::string list_columns(const Sheet& sheet) {
  std::string list;
  for (std::size_t i = 0; i < sheet.header.size(); ++i) {
    if (can_take_grades(sheet, i)) list += "\n  " + printable_line(sheet.header[i]);
  }
  return list;
}

void add_grade_column(Sheet& sheet, const std::string& title) {
  if (is_lms_column(sheet, title)) {
    throw Failure("an import passes over a column called `" + title + "`; give another --column");
  }
  if (!sheet.is_unicode && !is_ascii(title)) {
    throw Failure("the gradebook's encoding is unknown, so `" + title +
                  "` can be neither found nor added; save it as \"CSV UTF-8\"");
  }
  sheet.header.push_back(title);
  sheet.roles.push_back(Role::grade);
  for (Row& row : sheet.preamble) row.emplace_back();
  for (Row& row : sheet.rows) row.emplace_back();
}

std::string_view maximum_cell(const Sheet& sheet) {
  const auto grade = sheet.column(Role::grade);
  if (grade && !sheet.preamble.empty()) return trim(sheet.preamble[0][*grade]);
  for (std::size_t row = 0; row < sheet.rows.size(); ++row) {
    if (!sheet.cell(row, Role::maximum).empty()) return sheet.cell(row, Role::maximum);
  }
  return "";
}

// Moodle's import drops, without a word, every grade that is no step of the scale or is too high.
void require_importable(const Sheet& sheet, double out_of) {
  if (sheet.column(Role::scale)) {
    throw Failure(
        "the assignment is graded on a scale, and Moodle would drop marks in points; set its "
        "grade's type to Point, and download the worksheet again");
  }
  const std::optional<double> maximum = parse_decimal(maximum_cell(sheet));
  if (sheet.kind == SheetKind::moodle_worksheet && maximum &&
      (out_of > *maximum || *maximum == 0)) {
    throw Failure(fmt::format("Moodle would drop every mark over the worksheet's maximum grade, {}",
                              format_mark(*maximum)));
  }
}

}  // namespace

void choose_grade_column(Sheet& sheet, const std::string& chosen,
                         const std::vector<std::string>& lab_names) {
  if (chosen.empty() && sheet.column(Role::grade)) return;
  std::vector<std::size_t> found = columns_called(sheet, chosen.empty() ? lab_names : Row{chosen});
  const bool may_add = found.empty() && sheet.kind != SheetKind::moodle_worksheet &&
                       (!chosen.empty() || list_columns(sheet).empty());
  std::erase_if(found, [&](std::size_t column) { return !can_take_grades(sheet, column); });
  if (found.size() == 1) {
    sheet.roles[found[0]] = Role::grade;
  } else if (may_add) {
    add_grade_column(sheet, chosen.empty() ? lab_names[0] : chosen);
  } else {
    const bool is_fixed = sheet.kind == SheetKind::moodle_worksheet;
    throw Failure(fmt::format("say with --column which column takes the marks: {}one of these:{}",
                              is_fixed ? "" : "a new title, or ", list_columns(sheet)));
  }
}

std::vector<std::string> grade_column_keys(const Sheet& sheet) {
  const auto [title, number] = assignment_in(sheet, sheet.column(Role::grade).value_or(0));
  if (sheet.kind == SheetKind::moodle_worksheet) return {"worksheet"};  // in whatever language
  if (number.empty()) return {"title " + title};
  return {"assignment " + number, "title " + title};
}

std::optional<double> maximum_grade(const Sheet& sheet, double asked) {
  require_importable(sheet, asked);
  if (asked > 0) return asked;
  const std::string_view cell = maximum_cell(sheet);
  if (cell.empty()) return std::nullopt;
  const std::optional<double> maximum = parse_decimal(cell);
  if (!maximum || *maximum < 0) {
    throw Failure(fmt::format("the gradebook's maximum grade, `{}`, is unclear; give --out-of",
                              printable_line(cell)));
  }
  return *maximum > 0 ? maximum : std::nullopt;
}

void state_maximum_grade(Sheet& sheet, double maximum) {
  const auto grade = sheet.column(Role::grade);
  if (!grade || sheet.preamble.empty() || !maximum_cell(sheet).empty()) return;
  sheet.preamble[0][*grade] =
      replace_all(format_mark(maximum), ".", has_decimal_commas(sheet) ? "," : ".");
}

bool has_decimal_commas(const Sheet& sheet) {
  long commas_over_points = 0;
  for (const Table* table : {&sheet.preamble, &sheet.rows}) {
    for (const Row& row : *table) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        const Role role = sheet.roles[i];
        if (role != Role::other && role != Role::grade && role != Role::maximum) continue;
        const std::size_t mark = row[i].find_last_of(",.");
        if (mark == std::string::npos || !parse_decimal(row[i])) continue;
        commas_over_points += row[i][mark] == ',' ? 1 : -1;
      }
    }
  }
  return commas_over_points > 0;
}

}  // namespace gpulab::classroom
