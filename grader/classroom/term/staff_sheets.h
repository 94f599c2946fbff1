// The folder of sheets in which staff enter points, and say when work came.
//
// gpulab never writes to a sheet that is there. When it needs more cells, it adds a sheet with just
// those. All are read together, by their ids and titles, so they may be renamed, sorted, split
// between markers or saved as workbooks.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "classroom/term/enrolment.h"

namespace gpulab::classroom {

// The columns' titles.
std::string points_title(const TermLab& lab, const HandItem& item);  // "tiled: report (of 20)"
std::string comment_title(const TermLab& lab);
std::string time_title(const TermLab& lab);

// What a sheet calls an attempt, so that a time is not carried over to a resubmission.
std::string attempt_label(const GradedAttempt& attempt);

struct SheetEntry {
  std::string text;
  std::string file;
};

class StaffSheets {
 public:
  // Throws Failure for a sheet that cannot be read, or whose rows or columns are out of place.
  StaffSheets(std::filesystem::path folder, const Policy& policy, const Enrolment& enrolment);

  // What the sheets have in this cell, without blanks. Only a time has an `attempt`.
  std::vector<SheetEntry> entries(std::size_t row, const std::string& title,
                                  const std::string& attempt = "") const;

  // Unless a sheet has this cell, the one that add_sheets() writes will.
  void ask_for_points(const Student& student, const TermLab& lab);
  void ask_for_time(const Student& student, const TermLab& lab, const GradedAttempt& attempt);

  std::vector<std::filesystem::path> add_sheets() const;

  const std::vector<std::string>& unplaced_rows() const { return unplaced_rows_; }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  using CellPlace = std::tuple<std::size_t, std::string, std::string>;  // row, title, attempt

  struct Header {
    Row keys;
    std::vector<Role> roles;
  };

  void read(const std::filesystem::path& name);
  std::optional<std::size_t> student_of(const Header& header, const Row& row,
                                        const std::string& file);
  void refuse_or_note(const std::string& title, const std::string& file);
  bool has_cell(const Student& student, const std::string& title, const std::string& attempt) const;

  std::filesystem::path folder_;
  const Policy& policy_;
  const Enrolment& enrolment_;
  std::map<std::string, bool> titles_;  // and whether the column takes a time
  std::map<std::u32string, Rows> by_name_;
  std::map<CellPlace, std::vector<SheetEntry>> cells_;
  std::map<std::string, Table> wanted_;  // by the file's stem
  std::vector<std::string> unplaced_rows_;
  std::vector<std::string> notes_;
};

}  // namespace gpulab::classroom
