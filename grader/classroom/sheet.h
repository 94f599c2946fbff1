// The teacher's gradebook: an LMS's export, a Moodle worksheet, or a plain class list.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "classroom/csv.h"

namespace gpulab::classroom {

inline constexpr std::string_view kWorksheetLanguages =
    "A worksheet must be in English, French, German, Italian, Portuguese or Spanish; set Moodle to "
    "one of these while you download and upload it";

enum class SheetKind { canvas, moodle_worksheet, blackboard, brightspace, class_list };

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
  scale,
  changeable,
  feedback,
  handed_in,
};

struct Sheet {
  SheetKind kind = SheetKind::class_list;
  bool is_unicode = true;  // see SpreadsheetText
  Row header;
  std::vector<Role> roles;         // one for each column
  Table preamble;                  // the row of points possible, if there is one
  Table rows;                      // one for each student; all as long as the header
  std::vector<std::string> notes;  // on rows that have an id, and yet are left out

  std::optional<std::size_t> column(Role role) const;

  // Trimmed; empty if there is no such column.
  std::string_view cell(std::size_t row, Role role) const;
};

inline constexpr std::string_view kBrightspaceLastColumn = "End-of-Line Indicator";

// Lower case, with one space around each word, so that find() matches whole words.
std::string spaced_words(std::string_view title);

Role role_of(std::string_view title);
bool identifies(Role role);

// A CSV file or a workbook, from its header on, which is the first row with a column of ids.
struct Grid {
  Table rows;
  bool is_unicode = true;
};

// Throws Failure, naming the cause but not the file.
Grid read_grid(const std::filesystem::path& file);

// Takes the file however a spreadsheet has saved it, and restores the shape that imports need.
// Throws Failure, naming the cause, if it is no gradebook or has lost its ids.
Sheet parse_sheet(std::string_view bytes);
Sheet read_sheet(const std::filesystem::path& file);

// Whether the LMS fills this column itself: with who the student is, or with a total.
bool is_lms_column(const Sheet& sheet, const std::string& title);

std::string write_sheet(const Sheet& sheet);

}  // namespace gpulab::classroom
