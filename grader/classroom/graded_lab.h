// What grade-class keeps of its last run, for the term to be worked out from.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "classroom/mark.h"
#include "classroom/sheet.h"

namespace gpulab::classroom {

struct GradedAttempt {
  std::string files;  // their digest
  std::optional<Moment> time;
  std::optional<bool> is_flagged_late;  // by Canvas or Moodle, against its own deadline
  Status status = Status::graded;
  std::optional<double> score;     // after voided tests, and before adjustments
  bool has_adjustments = false;    // in the score, as in a folder of 0.1.0's
  std::vector<std::string> notes;  // what is in the score, as the student reads it
  std::optional<double> speed;     // its time over the reference's
  bool is_measured = false;
  std::vector<std::string> causes;
};

struct GradedStudent {
  std::string id;  // in the lab's folder
  std::string name;
  std::string work;
  std::map<Role, std::string> ids;      // none if the work is unmatched
  std::vector<GradedAttempt> attempts;  // the earliest first; none if nothing was handed in
  std::vector<Adjustment> adjustments;
  std::string staff_mark;
  std::vector<std::string> concerns;  // that nobody has looked at
  bool may_be_a_groups = false;
};

struct GradedLab {
  std::string name;
  std::string title;
  double maximum = 0;
  std::string column;  // of the teacher's gradebook; may be empty
  bool is_new_column = false;
  std::optional<double> out_of;  // if that gradebook, or the teacher, said so
  std::string advisory;
  std::int64_t graded_at = 0;
  bool lists_the_class = false;  // `students` has those who handed in nothing too
  std::string adjustments_file;  // absolute, or in the folder
  std::string adjustments_hash;
  std::vector<GradedStudent> students;

  bool is_from_first_release() const { return adjustments_file.empty(); }
};

// The attempt that `mark` is for, as it stands before any adjustment.
GradedAttempt graded_attempt(const Mark& mark);

// The ids of this row that hold beyond one assignment.
std::map<Role, std::string> lasting_ids(const Sheet& sheet, std::size_t row);

void save_graded_lab(const std::filesystem::path& out, const GradedLab& lab);

// `out` is grade-class's folder, of this release or of 0.1.0. Nothing if it has no marks yet.
// Throws Failure if its adjustments have changed since it was graded.
std::optional<GradedLab> load_graded_lab(const std::filesystem::path& out);

}  // namespace gpulab::classroom
