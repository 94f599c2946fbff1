// The term's policy, as its TOML file states it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "classroom/term/late.h"

namespace gpulab::classroom {

// Points that a person gives.
struct HandItem {
  std::string name;
  double points = 0;
  bool is_extra = false;
};

struct TermLab {
  std::string name;                          // without its number
  std::vector<std::filesystem::path> marks;  // grade-class's folders, the earliest download first
  std::int64_t due = 0;
  double weight = 0;
  bool is_extra = false;  // its weight adds to a total, and not to what that is out of
  bool is_on_time_unless_stated = false;
  std::vector<HandItem> by_hand;
  std::string column;  // empty: the lab's title
  double out_of = 0;   // 0: as the gradebook says
  std::string where;   // "term.toml:7"
};

// Students by id, login or email, and labs by their place in the policy.
struct StudentsInLabs {
  std::vector<std::string> students;
  std::vector<std::size_t> labs;
  std::string where;
};

// An extension, or with no deadline an excuse.
struct Exception {
  StudentsInLabs whom;
  std::optional<std::int64_t> due;
  std::optional<int> days;
  std::string reason;

  bool is_excuse() const { return !due && !days; }
};

struct Policy {
  std::filesystem::path gradebook;
  Calendar calendar;
  bool takes_best_attempt = false;
  LateRule late;
  std::vector<TermLab> labs;  // in the order of their deadlines
  std::vector<Exception> exceptions;
  std::vector<StudentsInLabs> groups;
  StudentsInLabs dropped;
  StudentsInLabs unranked;
  std::string total_column;
};

// Paths in it start from its own folder. Throws course::CourseError at the line of a mistake.
Policy load_policy(const std::filesystem::path& file);

}  // namespace gpulab::classroom
