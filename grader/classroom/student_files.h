// What is written for each student: feedback, the staff's record, and sources for JPlag.
#pragma once

#include <filesystem>
#include <string>

#include "classroom/mark.h"
#include "classroom/results.h"
#include "course/lab.h"

namespace gpulab::classroom {

std::string name_and_id(const Student& student);  // "Al Ay (4711)"

// Safe to return: of hidden tests it has only what judge::student_view leaves. The lab has
// `maximum` points, and the gradebook `out_of`.
std::string feedback_for(const Mark& mark, const judge::Result& counted, double maximum,
                         double out_of);

// Writes ID.json and ID.sh. `grader` gave `counted`.
void write_record(const std::filesystem::path& folder, const Mark& mark,
                  const judge::Result& counted, const Grader& grader, const Store& store);

// Handing in the wrong copy is a slip, and a person may want to ask for the right one.
bool is_bare_skeleton(const judge::Result& result, const course::Lab& lab);

// The sources that the student wrote, cleaned and unpacked, without the lab's own headers.
void write_own_sources(const std::filesystem::path& folder, const judge::Result& result,
                       const course::Lab& lab);

}  // namespace gpulab::classroom
