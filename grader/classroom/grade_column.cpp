#include "classroom/grade_column.h"

#include <fmt/core.h>

#include <algorithm>

#include "classroom/student.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

// Case, spacing and underscores make no other title.
std::string plain_title(std::string_view title) {
  std::string plain = to_lower(title);
  for (const char* gap : {"\u00a0", "_", "\t", "\r", "\n"}) plain = replace_all(plain, gap, " ");
  while (plain.contains("  ")) plain = replace_all(plain, "  ", " ");
  return std::string(trim(plain));
}

struct AssignmentTitle {
  std::string title;
  std::string number;
  std::string maximum;  // if it cannot be made out, the part of the title that should give it
  std::string display;  // Blackboard's: "score", "letter"
};

// "20" for "20 score" and "20weight:10".
std::string leading_number(std::string_view text) {
  return std::string(trim(text.substr(0, text.find_first_not_of("0123456789., "))));
}

// "lab 5 [total pts: 20 score] |5150"
AssignmentTitle blackboard_assignment(std::string_view title) {
  const std::size_t open = title.rfind('[');
  if (open == std::string::npos) return {std::string(title)};
  const std::string_view details = title.substr(open);
  const std::size_t colon = details.find(':');
  const std::size_t close = details.find(']');
  const std::size_t bar = details.find('|');
  if (colon == std::string::npos && bar == std::string::npos) return {std::string(title)};
  AssignmentTitle found{.title = std::string(trim(title.substr(0, open))),
                        .maximum = std::string(details)};
  if (bar != std::string::npos) found.number = trim(details.substr(bar + 1));
  if (close == std::string::npos || close < colon) return found;
  const std::string_view points = trim(details.substr(colon + 1, close - colon - 1));
  const std::string number = leading_number(points);
  if (!number.empty()) found.maximum = number;
  found.display = trim(points.substr(number.size()));
  return found;
}

// "lab 5 points grade <numeric maxpoints:20 weight:10>". A file for import needs only the words.
AssignmentTitle brightspace_assignment(const std::string& title) {
  constexpr std::string_view kKind = " points grade";
  constexpr std::string_view kMaximum = "maxpoints";
  const std::size_t kind = title.rfind(kKind);
  if (kind == std::string::npos) return {title};
  AssignmentTitle found{.title = title.substr(0, kind),
                        .maximum = std::string(trim(title.substr(kind + kKind.size())))};
  const std::string details = replace_all(replace_all(found.maximum, " ", ""), ":", "");
  const std::size_t at = details.find(kMaximum);
  // A title that was cut short may have lost a digit.
  if (at == std::string::npos || !details.ends_with('>')) return found;
  const std::string number = leading_number(details.substr(at + kMaximum.size()));
  if (!number.empty()) found.maximum = number;
  return found;
}

// Without what an export adds: Canvas's "Lab 5 (5150)", and Moodle's "Assignment: Lab 5 (Real)".
AssignmentTitle assignment_in(const Sheet& sheet, std::size_t column) {
  std::string title = plain_title(sheet.header[column]);
  if (sheet.kind == SheetKind::blackboard) return blackboard_assignment(title);
  if (sheet.kind == SheetKind::brightspace) return brightspace_assignment(title);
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

void add_grade_column(Sheet& sheet, std::string title) {
  const bool is_brightspace = sheet.kind == SheetKind::brightspace;
  if (is_brightspace && !plain_title(title).contains(" points grade")) title += " Points Grade";
  if (is_lms_column(sheet, title)) {
    throw Failure("an import passes over a column called `" + title + "`; give another --column");
  }
  if (!sheet.is_unicode && !is_ascii(title)) {
    throw Failure("the gradebook's encoding is unknown, so `" + title +
                  "` can be neither found nor added; save it as \"CSV UTF-8\"");
  }
  const long after = is_brightspace ? 1 : 0;  // its last column must stay last
  sheet.header.insert(sheet.header.end() - after, title);
  sheet.roles.insert(sheet.roles.end() - after, Role::grade);
  for (Row& row : sheet.preamble) row.emplace_back();
  for (Row& row : sheet.rows) row.emplace(row.end() - after);
}

std::string maximum_cell(const Sheet& sheet) {
  const auto grade = sheet.column(Role::grade);
  if (grade && !sheet.preamble.empty()) return std::string(trim(sheet.preamble[0][*grade]));
  for (std::size_t row = 0; row < sheet.rows.size(); ++row) {
    if (!sheet.cell(row, Role::maximum).empty()) return std::string(sheet.cell(row, Role::maximum));
  }
  return grade ? assignment_in(sheet, *grade).maximum : "";
}

// Moodle's import drops, without a word, every grade that is no step of the scale or is too high.
void require_importable(const Sheet& sheet, double out_of) {
  if (sheet.column(Role::scale)) {
    throw Failure(
        "the assignment is graded on a scale, and Moodle would drop marks in points; set its "
        "grade's type to Point, and download the worksheet again");
  }
  const auto grade = sheet.column(Role::grade);
  if (grade && is_among(assignment_in(sheet, *grade).display,
                        {"percentage", "letter", "complete/incomplete"})) {
    throw Failure("Blackboard does not show `" + printable_line(sheet.header[*grade]) +
                  "` in points; set its primary display to Score, and download the grades again");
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
  const bool may_add =
      sheet.kind != SheetKind::moodle_worksheet && (!chosen.empty() || !has_assignments(sheet));
  find_or_add_grade_column(sheet, chosen.empty() ? lab_names : Row{chosen}, may_add);
}

bool find_or_add_grade_column(Sheet& sheet, const std::vector<std::string>& names, bool may_add) {
  const bool is_fixed = sheet.kind == SheetKind::moodle_worksheet;
  if (!is_fixed) std::ranges::replace(sheet.roles, Role::grade, Role::other);
  std::vector<std::size_t> found = columns_called(sheet, names);
  if (found.empty() && may_add) {
    add_grade_column(sheet, names[0]);
    return true;
  }
  std::erase_if(found, [&](std::size_t column) { return !can_take_grades(sheet, column); });
  if (found.size() != 1) {
    throw Failure(fmt::format("say with --column which column takes the marks: {}one of these:{}",
                              is_fixed ? "" : "a new title, or ", list_columns(sheet)));
  }
  sheet.roles[found[0]] = Role::grade;
  return false;
}

bool has_assignments(const Sheet& sheet) { return !list_columns(sheet).empty(); }

std::vector<std::string> grade_column_keys(const Sheet& sheet) {
  const auto [title, number, maximum, display] =
      assignment_in(sheet, sheet.column(Role::grade).value_or(0));
  if (sheet.kind == SheetKind::moodle_worksheet) return {"worksheet"};  // in whatever language
  if (number.empty()) return {"title " + title};
  return {"assignment " + number, "title " + title};
}

std::optional<double> maximum_grade(const Sheet& sheet, double asked) {
  require_importable(sheet, asked);
  if (asked > 0) return asked;
  const std::string cell = maximum_cell(sheet);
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
  if (!grade || !maximum_cell(sheet).empty()) return;
  if (sheet.kind == SheetKind::brightspace && !sheet.header[*grade].contains('<')) {
    sheet.header[*grade] += " <Numeric MaxPoints:" + format_mark(maximum) + ">";
  }
  if (sheet.preamble.empty()) return;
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
