#include "classroom/term/term_book.h"

#include <algorithm>

#include "support/errors.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

// The words of grade-class, with the policy's keys for its options.
Failure in_policys_words(const Failure& failure, const std::string& where, std::string_view key) {
  return Failure{where + ": " +
                 replace_all(replace_all(failure.what(), "--column", key), "--out-of", "`out_of`")};
}

}  // namespace

TermBook::TermBook(Sheet& sheet, Ledger& ledger)
    : sheet_(sheet), ledger_(ledger), has_decimal_commas_(has_decimal_commas(sheet)) {
  if (sheet.kind != SheetKind::moodle_worksheet) return;
  throw Failure(
      "a grading worksheet is for one assignment; the term needs Moodle's gradebook export");
}

TermColumn TermBook::find_column(const std::vector<std::string>& names, bool may_add, double asked,
                                 std::optional<double> likely, double fallback) {
  TermColumn column{.is_new = find_or_add_grade_column(sheet_, names, may_add)};
  column.index = sheet_.column(Role::grade).value();
  if (!taken_.insert(column.index).second) {
    throw Failure("`" + printable_line(sheet_.header[column.index]) +
                  "` is taken; give another --column");
  }
  const std::optional<double> maximum =
      maximum_grade(sheet_, asked).or_else([&] { return likely; });
  column.names_no_maximum = !maximum && !column.is_new;
  column.out_of = maximum.value_or(fallback);
  state_maximum_grade(sheet_, column.out_of);
  column.title = sheet_.header[column.index];
  return column;
}

TermColumn TermBook::column_for(const LabWork& lab) {
  const GradedLab& graded = lab.graded();
  const TermLab& rules = lab.rules();
  std::vector<std::string> names = {graded.title, graded.name, rules.name};
  const bool may_add = is_class_list_ || graded.is_new_column || !rules.column.empty();
  if (graded.is_new_column) names.insert(names.begin(), graded.column);
  if (std::ranges::contains(sheet_.header, graded.column)) names = {graded.column};
  if (!rules.column.empty()) names = {rules.column};
  try {
    TermColumn column = find_column(names, may_add, rules.out_of, graded.out_of, lab.points());
    column.lab = &lab;
    return column;
  } catch (const Failure& failure) {
    throw in_policys_words(failure, rules.where, "`column`");
  }
}

TermColumn TermBook::total_column(const Policy& policy) {
  try {
    return find_column({policy.total_column}, true, 0, 100, 100);
  } catch (const Failure& failure) {
    throw in_policys_words(failure, "the total", "`total_column`");
  }
}

void TermBook::select(const TermColumn& column) {
  std::ranges::replace(sheet_.roles, Role::grade, Role::other);
  sheet_.roles[column.index] = Role::grade;
}

bool TermBook::has_entered(const TermColumn& column, std::size_t row, std::string_view entry) {
  select(column);
  return ledger_.has_entry(grade_cell_key(roster_, row), entry);
}

std::string TermBook::staff_entry(const TermColumn& column, std::size_t row) {
  select(column);
  std::string entry = grade_entry(sheet_, row);
  if (entry.empty()) return "";
  const CellKey key = grade_cell_key(roster_, row);
  const bool is_ours =
      ledger_.has_entry(key, entry) ||
      (column.lab != nullptr && column.lab->has_entered(row, key, entry, column.out_of));
  return is_ours ? "" : entry;
}

std::string TermBook::enter(const TermColumn& column, std::size_t row,
                            std::optional<double> share) {
  if (!staff_entry(column, row).empty()) return "";
  const std::string before = grade_entry(sheet_, row);
  if (!share)
    return before.empty() ? ""
                          : "has no mark now, but the gradebook keeps what gpulab entered before";
  const double mark = round_mark(*share * column.out_of);
  const CellKey key = grade_cell_key(roster_, row);
  // The term has given this very mark before, so a person may have typed the grader's back in.
  const bool may_be_undone = !before.empty() && !ledger_.has_entry(key, before) &&
                             ledger_.has_entry(key, format_mark(mark));
  ledger_.add(key, mark);
  // An LMS may cut extra credit off, and that must not come back as a person's mark.
  ledger_.add(key, std::min(mark, column.out_of));
  write_grade(sheet_, row, mark, has_decimal_commas_);
  return may_be_undone ? "the gradebook had grade-class's mark, which the term's replaces" : "";
}

}  // namespace gpulab::classroom
