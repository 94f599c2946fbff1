// Ties each submission to its rows of the gradebook, or leaves it for a person.
#pragma once

#include <string>
#include <vector>

#include "classroom/adjustments.h"
#include "classroom/roster.h"
#include "classroom/student.h"

namespace gpulab::classroom {

inline constexpr std::string_view kUnknownId = "nobody in the gradebook has its id";

// The download's students, with staff's word in place of the download's where they have given it.
// Throws Failure if that is about work which is not there.
std::vector<Student> follow_assignments(std::vector<Student> students,
                                        const std::vector<Assignment>& assignments);

// The gradebook to fill in when the teacher gives none: a row for each student who has an id.
Sheet blank_sheet(Platform platform, const std::vector<Student>& students, const std::string& title,
                  double maximum);

// Sets each student's row, by id: a name can only speak against a match. A Moodle group becomes its
// members, and whoever has a row but no submission is added. Work that fits no row, or several, or
// one that other work fits too, gets a doubt instead. Throws Failure if this kind of sheet cannot
// match this kind of download.
std::vector<Student> match_rows(Platform platform, const std::vector<Student>& students,
                                const Roster& roster);

// For each student, the adjustments that name them. Throws Failure for one that names nobody, or
// several.
std::vector<std::vector<Adjustment>> adjustments_by_student(
    const std::vector<Adjustment>& adjustments, const std::vector<Student>& students,
    const Roster& roster);

}  // namespace gpulab::classroom
