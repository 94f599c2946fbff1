// From a download to a gradebook.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "classroom/class_page.h"
#include "classroom/results.h"
#include "course/lab.h"

namespace gpulab::classroom {

struct ClassOptions {
  std::filesystem::path input;
  std::filesystem::path gradebook;    // the teacher's own; may be empty
  std::string column;                 // which of its columns takes the marks; may be empty
  double out_of = 0;                  // 0: as the gradebook says, or else the lab's own points
  std::optional<std::int64_t> due;    // for downloads that say when each submission came
  std::filesystem::path adjustments;  // empty: the file in the output folder
};

struct ClassOutcome {
  ClassSummary summary;
  std::size_t newly_graded = 0;
  std::vector<Move> moves;  // in this run
  std::filesystem::path gradebook;
  std::string column;
  double out_of = 0;
  std::filesystem::path adjustments;
  bool knows_lateness = false;
};

// Grades what the store lacks, then writes every output anew. `grader` voids no test.
ClassOutcome grade_class(const course::Lab& lab, const ClassOptions& options, const Grader& grader,
                         const Store& store, Runner& runner, const OnGraded& on_graded);

}  // namespace gpulab::classroom
