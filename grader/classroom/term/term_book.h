// The term's gradebook: a column for each graded lab, and one for the total.
#pragma once

#include <string>
#include <vector>

#include "classroom/grade_column.h"
#include "classroom/term/lab_work.h"

namespace gpulab::classroom {

struct TermColumn {
  std::size_t index = 0;
  std::string title;
  double out_of = 0;
  bool is_new = false;
  bool names_no_maximum = false;
  const LabWork* lab = nullptr;  // null for the total's
};

class TermBook {
 public:
  TermBook(Sheet& sheet, Ledger& ledger);

  // Each finds its column, or adds it. Throws Failure if in doubt.
  TermColumn column_for(const LabWork& lab);
  TermColumn total_column(const Policy& policy);

  // What a person has put in the cell; empty if it is blank, or holds a mark of gpulab's.
  std::string staff_entry(const TermColumn& column, std::size_t row);

  // Whether the term has ever put this in the cell.
  bool has_entered(const TermColumn& column, std::size_t row, std::string_view entry);

  // `share` of the column's maximum; with none, the cell stays. Returns what to look at, if
  // anything.
  std::string enter(const TermColumn& column, std::size_t row, std::optional<double> share);

 private:
  TermColumn find_column(const std::vector<std::string>& names, bool may_add, double asked,
                         std::optional<double> likely, double fallback);
  void select(const TermColumn& column);

  Sheet& sheet_;
  Roster roster_{sheet_};
  Ledger& ledger_;
  bool has_decimal_commas_;
  bool is_class_list_ = !has_assignments(sheet_);  // so no column of it can be a lab's
  std::set<std::size_t> taken_;
};

}  // namespace gpulab::classroom
