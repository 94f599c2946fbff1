// Where every student stands, and what waits for a person.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "classroom/history.h"
#include "classroom/term/lab_mark.h"
#include "classroom/term/term_book.h"

namespace gpulab::classroom {

struct Standing {
  Student student;
  std::vector<LabMark> labs;    // as TermSummary::labs
  std::optional<double> total;  // percent; nothing while a lab is open
  std::string staff_total;      // what a person has in the total's cell
  SlipBalance slip;
  bool is_ranked = true;
};

// By their words, which name the lab, the students whom each is about.
using Remarks = std::map<std::string, std::vector<const Standing*>>;

struct TermSummary {
  const Policy& policy;
  std::vector<TermColumn> labs;  // those that are graded
  TermColumn total;
  std::vector<Standing> standings;
  Remarks questions;
  Remarks looks;
  std::vector<std::string> notes;
  std::vector<Move> moves;  // of every run, the earliest first
};

}  // namespace gpulab::classroom
