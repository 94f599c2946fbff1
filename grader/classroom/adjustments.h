// What staff have decided by hand, in a file that every regrade reads again.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gpulab::classroom {

// The test counts against nobody.
struct Void {
  std::string test;
  std::string reason;
  std::string where;  // "adjustments.toml:7"
};

struct Adjustment {
  std::string student;
  std::optional<double> mark;  // replaces the sum so far; otherwise `change` is added to it
  double change = 0;
  std::string reason;
  std::string where;

  // "mark set to 80: the reason", "-10 points: the reason".
  std::string describe() const;
};

// Says whose a submission is, in place of any matching. With no students, it is dismissed.
struct Assignment {
  std::string work;
  std::vector<std::string> students;
  std::string reason;
  std::string where;
};

struct Adjustments {
  std::vector<Assignment> assignments;
  std::vector<Void> voids;
  std::vector<Adjustment> marks;  // applied in this order
};

// `maximum` is the lab's points. Throws course::CourseError at the line of a mistake.
Adjustments load_adjustments(const std::filesystem::path& file, double maximum);

}  // namespace gpulab::classroom
