// Fills in the teacher's gradebook, around whatever a person has entered there.
#pragma once

#include <string>
#include <vector>

#include "classroom/ledger.h"
#include "classroom/mark.h"
#include "classroom/roster.h"

namespace gpulab::classroom {

// These three are about the row's cell in the column that has the role `grade`.
CellKey grade_cell_key(const Roster& roster, std::size_t row);
std::string grade_entry(const Sheet& sheet, std::size_t row);  // empty if it has no mark
void write_grade(Sheet& sheet, std::size_t row, double mark, bool with_decimal_comma);

class Gradebook {
 public:
  // `scale` is the column's points for each of the lab's.
  Gradebook(Sheet& sheet, Ledger& ledger, double scale);

  // Enters the mark, unless its cell holds a person's. That one becomes `mark.staff_mark`.
  void enter_mark(Mark& mark);

  // Replaces our part of a worksheet's comment. `versions` are the student's feedback so far.
  void enter_feedback(Mark& mark, const std::string& feedback,
                      const std::vector<std::string>& versions);

 private:
  Sheet& sheet_;
  Roster roster_{sheet_};
  Ledger& ledger_;
  double scale_;
  bool has_decimal_commas_;
};

}  // namespace gpulab::classroom
