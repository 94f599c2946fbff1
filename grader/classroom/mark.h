// One student's mark: what the grader found, then what staff decided.
#pragma once

#include <array>
#include <map>
#include <optional>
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
  bool is_carried_over = false;          // not graded this time, so `value` is the last run's
  std::string staff_mark;                // what a person had put in the gradebook's cell
  bool has_staff_text = false;           // in the gradebook's comment, or the feedback's file
  std::string advisory;
  std::optional<judge::Speed> speed;
  // By name, each with a few words on this student's case.
  using Troubles = std::map<std::string, std::string>;
  Troubles causes;
  Troubles failed_tests;

  bool is_unmatched() const { return student.handed_in && !student.row; }
  bool needs_a_look() const { return !student.concerns.empty() && !decided; }
  bool has_staff_entry() const { return !staff_mark.empty() || has_staff_text; }
  std::string staff_entry() const;  // "staff's mark 12 and comment"
  // Our failure, which no decision of staff's has made good.
  bool is_open() const { return status == Status::not_graded && (!value || is_carried_over); }
};

// `counted` is `raw` graded again without the voided tests, or `raw` itself.
Mark mark_from_results(Student student, const judge::Result& raw, const judge::Result& counted);

// They add up in order, and only the sum is brought between 0 and `maximum`.
void apply_adjustments(const std::vector<Adjustment>& adjustments, double maximum, Mark& mark);

bool could_gain_from_a_void(const judge::Result& result);

}  // namespace gpulab::classroom
