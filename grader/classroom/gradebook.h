// Ties students to the rows of a gradebook, and fills in their marks.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "classroom/sheet.h"
#include "classroom/student.h"

namespace gpulab::classroom {

// The gradebook to fill in when the teacher gives none: a row for each student who has a key.
Sheet blank_sheet(Platform platform, const std::vector<Student>& students, const std::string& title,
                  double maximum);

std::set<std::string> canvas_ids(const Sheet& sheet);

// Sets each student's row, by id and never by name. A Moodle group becomes its members, and
// whoever has a row but no submission is added. Where a match is in doubt there is no row, and a
// concern says why. Throws Failure if this kind of sheet cannot match this kind of download.
std::vector<Student> match_rows(Platform platform, const std::vector<Student>& students,
                                const Sheet& sheet);

// Leaves an excused student excused, and keeps a comment that the teacher wrote.
void fill_row(Sheet& sheet, std::size_t row, double mark, const std::string& feedback_html);

}  // namespace gpulab::classroom
