// The teacher's gradebook: a Canvas export, a Moodle worksheet or export, or a plain class list.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "classroom/csv.h"

namespace gpulab::classroom {

enum class SheetKind { canvas, moodle_worksheet, class_list };

// What a column holds.
enum class Role {
  other,
  name,
  first_name,
  canvas_id,
  participant,
  student_number,
  login,
  email,
  group,
  status,
  grade,
  maximum,
  feedback,
};

struct Sheet {
  SheetKind kind = SheetKind::class_list;
  Row header;
  std::vector<Role> roles;  // one for each column
  Table preamble;           // Canvas's row of points possible, if there is one
  Table rows;               // one for each student; all as long as the header

  std::optional<std::size_t> column(Role role) const;

  // Trimmed; empty if there is no such column.
  std::string_view cell(std::size_t row, Role role) const;
};

// Takes the file however a spreadsheet has saved it, and restores the shape that imports need.
// Throws Failure, naming the cause, if it is no gradebook or has lost its ids.
Sheet parse_sheet(std::string_view bytes);
Sheet read_sheet(const std::filesystem::path& file);

// Gives the role `grade` to the column called `chosen`, adding it if need be. With nothing chosen
// it takes the one column whose title holds one of `lab_names`, and throws Failure if in doubt.
void choose_grade_column(Sheet& sheet, const std::string& chosen,
                         const std::vector<std::string>& lab_names);

// What the sheet says that the grade is out of.
std::optional<double> maximum_grade(const Sheet& sheet);

// Fills the cell where Canvas looks for a new assignment's points, if it is empty.
void state_maximum_grade(Sheet& sheet, double maximum);

std::string write_sheet(const Sheet& sheet);

}  // namespace gpulab::classroom
