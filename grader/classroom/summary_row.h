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
  // Goes by the label's words, in the languages that a worksheet may be in.
  explicit SummaryRows(std::vector<Role> roles) : roles_(std::move(roles)) {}

  // Also takes any word for a label, if it is in a column where `rows` have numbers or addresses.
  SummaryRows(std::vector<Role> roles, const Table& rows);

  // Empty if the row is no summary.
  std::string label_of(const Row& row) const;

 private:
  std::vector<std::size_t> texts_in(const Row& row) const;

  std::vector<Role> roles_;
  std::set<std::size_t> wordless_columns_;
};

}  // namespace gpulab::classroom
