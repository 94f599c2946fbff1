#include "classroom/gradebook.h"

#include "classroom/grade_column.h"
#include "classroom/staff_text.h"
#include "support/text.h"

namespace gpulab::classroom {

// An id that several rows share would let a person's mark pass for the one we gave a classmate.
CellKey grade_cell_key(const Roster& roster, std::size_t row) {
  CellKey key{.column = grade_column_keys(roster.sheet())};
  std::vector<std::string> shared;
  for (const auto& [role, kind] : {std::pair(Role::canvas_id, "canvas "),
                                   {Role::participant, "participant "},
                                   {Role::student_number, "number "},
                                   {Role::login, "login "},
                                   {Role::email, "login "}}) {
    const std::string_view id = roster.sheet().cell(row, role);
    if (id.empty()) continue;
    (roster.find(id, role).size() == 1 ? key.row : shared).push_back(kind + normal_key(id));
  }
  if (key.row.empty()) key.row = std::move(shared);
  return key;
}

std::string grade_entry(const Sheet& sheet, std::size_t row) {
  const std::string cell(trim(replace_all(sheet.cell(row, Role::grade), "\u00a0", " ")));
  // Moodle's gradebook has a dash where there is no mark, and Blackboard's the state of the
  // attempt.
  const bool is_state = sheet.kind == SheetKind::blackboard &&
                        is_among(to_lower(cell), {"needs grading", "needs marking", "in progress"});
  return cell == "-" || is_state ? "" : cell;
}

void write_grade(Sheet& sheet, std::size_t row, double mark, bool with_decimal_comma) {
  sheet.rows[row][sheet.column(Role::grade).value()] =
      replace_all(format_mark(mark), ".", with_decimal_comma ? "," : ".");
}

Gradebook::Gradebook(Sheet& sheet, Ledger& ledger, double scale)
    : sheet_(sheet),
      ledger_(ledger),
      scale_(scale),
      has_decimal_commas_(has_decimal_commas(sheet)) {}

void Gradebook::enter_mark(Mark& mark) {
  if (!sheet_.column(Role::grade) || !mark.student.row) return;
  const std::size_t row = *mark.student.row;
  CellKey key = grade_cell_key(roster_, row);
  key.student = mark.student.id;
  key.scale = scale_;
  const std::string cell = grade_entry(sheet_, row);
  const bool is_ours = ledger_.has_entry(key, cell);
  if (!is_ours && !cell.empty()) {
    mark.staff_mark = cell;
  } else if (mark.value) {
    const double scaled = round_mark(*mark.value * scale_);
    ledger_.add(key, scaled);
    write_grade(sheet_, row, scaled, has_decimal_commas_);
  } else if (is_ours && mark.status != Status::not_graded) {
    mark.student.concerns.push_back("has no mark now, but the gradebook keeps the " + cell +
                                    " that gpulab entered before");
  }
}

void Gradebook::enter_feedback(Mark& mark, const std::string& feedback,
                               const std::vector<std::string>& versions) {
  const auto column = sheet_.column(Role::feedback);
  if (!column || !mark.student.row) return;
  std::string& comment = sheet_.rows[*mark.student.row][*column];
  const StaffText theirs = staff_text_in_comment(comment, versions);
  mark.has_staff_text |= !theirs.empty();
  comment = theirs.before + our_comment(feedback) + theirs.after;
}

}  // namespace gpulab::classroom
