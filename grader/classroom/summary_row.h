// Rows that a teacher adds to a list of students, such as "Total" or "Class average".
//
// Such a row has one label where a student has names and ids. Beside that it may have numbers, from
// a formula that was dragged across.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "classroom/sheet.h"

namespace gpulab::classroom {

class SummaryRows {
 public:
  // Goes by the label's words alone, in the languages that a worksheet may be in.
  explicit SummaryRows(std::vector<Role> roles) : roles_(std::move(roles)) {}

  // Also takes any word for a label, if it is in a column where `rows` have numbers or addresses.
  // And "Soma" is a name too, so a row with every name and id that students have is a summary only
  // if its numbers are sums, means or the like of theirs.
  SummaryRows(std::vector<Role> roles, const Table& rows);

  // Empty if the row is no summary.
  std::string label_of(const Row& row) const;

 private:
  void find_wordless_columns(const Table& rows);
  void study_students(const Table& rows);
  bool has_id(const Row& row) const;
  bool could_be_a_student(const Row& row) const;
  bool has_only_statistics(const Row& row) const;
  bool says_who(std::size_t column) const;
  std::vector<std::size_t> texts_in(const Row& row) const;

  std::vector<Role> roles_;
  std::set<std::size_t> wordless_columns_;
  std::set<std::size_t> filled_columns_;         // of names and ids, by every student
  std::vector<std::vector<double>> statistics_;  // of each column's numbers
};

}  // namespace gpulab::classroom
