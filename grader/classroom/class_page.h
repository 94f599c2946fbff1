// The class as a whole: one page to read, and one table to keep.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "classroom/history.h"
#include "classroom/mark.h"

namespace gpulab::classroom {

struct ClassSummary {
  std::string title;
  double maximum = 0;
  std::vector<Mark> marks;
  std::vector<std::string> strays;
  std::vector<Void> voids;
  std::vector<Assignment> assignments;
  std::vector<std::string> notes;  // about the class as a whole
  std::vector<Move> moves;         // of every run, the earliest first

  // Why some marks do not count; empty if all do.
  std::string advisory() const;

  // Each submission that waits for a person to say whose it is, and why.
  std::map<std::string, std::string> unmatched() const;
};

std::string class_page(const ClassSummary& summary);

// scores.csv: every student, raw score beside final mark.
std::string score_table(const ClassSummary& summary);

}  // namespace gpulab::classroom
