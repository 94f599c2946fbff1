// One student's mark: what the grader found, then what staff decided.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "classroom/adjustments.h"
#include "classroom/student.h"
#include "judge/result.h"

namespace gpulab::classroom {

// `unusable`: what was handed in is no answer. `not_graded`: our failure, or points still pending.
enum class Status { graded, missing, unusable, not_graded };

std::string_view status_name(Status status);

// Small, so that a whole class fits in memory.
struct Mark {
  Student student;
  Status status = Status::missing;
  std::optional<double> raw;    // before any voided test or adjustment
  std::optional<double> value;  // what goes in the gradebook; nothing leaves its cell alone
  std::array<double, 3> categories{};
  std::vector<std::string> adjustments;  // as the student reads them
  bool decided = false;                  // staff have adjusted it, so somebody has looked
  std::string advisory;
  std::optional<judge::Speed> speed;
  std::set<std::string> finding_kinds;
  std::vector<std::string> failed_tests;

  bool is_unmatched() const { return student.handed_in && !student.row; }
  bool needs_a_look() const { return !student.concerns.empty() && !decided; }
};

// For a student with no result: nothing was handed in, or it could not be copied.
Mark mark_without_result(Student student);

// `counted` is `raw` graded again without the voided tests, or `raw` itself.
Mark mark_from_results(Student student, const judge::Result& raw, const judge::Result& counted);

// The mark stays between 0 and `maximum`.
void apply_adjustment(const Adjustment& adjustment, double maximum, Mark& mark);

bool could_gain_from_a_void(const judge::Result& result);

}  // namespace gpulab::classroom
