// The one column of the gradebook that takes the marks, and what they are out of.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "classroom/sheet.h"

namespace gpulab::classroom {

// Gives the role `grade` to the column whose whole title is `chosen`, adding it if need be. With
// nothing chosen it takes the one whose whole title is among `lab_names`. Throws Failure if in
// doubt.
void choose_grade_column(Sheet& sheet, const std::string& chosen,
                         const std::vector<std::string>& lab_names);

// For a sheet that takes several labs: moves the role to the column whose whole title is among
// `names`, or if `may_add`, to a new one with the first. Returns whether it is new. Throws Failure
// if in doubt.
bool find_or_add_grade_column(Sheet& sheet, const std::vector<std::string>& names, bool may_add);

// Whether any column could take marks.
bool has_assignments(const Sheet& sheet);

// What stays the same about the column from one export to the next: the LMS's number for the
// assignment if it has one, then its title, which is all that a new column has.
std::vector<std::string> grade_column_keys(const Sheet& sheet);

// `asked` if it is above 0, or else what the sheet says that the grade is out of. Throws Failure if
// that is unclear, or if Moodle would drop such marks.
std::optional<double> maximum_grade(const Sheet& sheet, double asked = 0);

// Gives a new assignment's points where Canvas or Brightspace has them, unless they are there.
void state_maximum_grade(Sheet& sheet, double maximum);

// Whether the sheet's own grades are written "7,5".
bool has_decimal_commas(const Sheet& sheet);

}  // namespace gpulab::classroom
