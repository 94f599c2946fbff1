// One student's mark for one lab under the policy, with its arithmetic.
#pragma once

#include <string>
#include <vector>

#include "classroom/term/lab_work.h"
#include "classroom/term/staff_sheets.h"

namespace gpulab::classroom {

struct SumLine {
  double points = 0;
  std::string reason;
};

struct LabMark {
  std::optional<double> value;  // nothing if it is excused, or open
  double out_of = 0;
  bool is_excused = false;
  bool is_staffs = false;  // it is in the gradebook already
  bool is_missing = false;
  bool is_late = false;
  int slip_days = 0;
  const GradedAttempt* attempt = nullptr;  // the one that counts

  std::vector<std::string> facts;  // for the student
  std::vector<SumLine> sum;        // which adds up to `value`

  std::vector<std::string> questions;  // for staff; the mark is open until they are answered
  std::vector<std::string> looks;      // for staff; the mark stands

  bool is_open() const { return !questions.empty(); }
  double share() const { return value.value_or(0) / out_of; }
};

// While an earlier lab is open, nobody knows just how many a student has left.
struct SlipBalance {
  int least = 0;
  int most = 0;
};

// Takes what the lab spends off `slip`, and asks `sheets` for the cells that it lacks.
LabMark mark_lab(const Student& student, const LabWork& lab, const Policy& policy,
                 const Exception* exception, StaffSheets& sheets, SlipBalance& slip);

// For a `mark` that a person has entered. The work was no less late, so it still spends slip days.
void spend_slip_days_on(LabMark& mark, const Student& student, const LabWork& lab,
                        const Policy& policy, const Exception* extension, StaffSheets& sheets,
                        SlipBalance& slip);

}  // namespace gpulab::classroom
