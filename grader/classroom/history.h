// Whose marks have moved from one run to the next.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "classroom/mark.h"

namespace gpulab::classroom {

struct Move {
  int run = 0;  // counts the runs that moved a mark, from 1
  std::string id;
  std::string name;
  std::string from;  // a mark, or empty for none
  std::string to;
};

inline std::string or_none(const std::string& mark) { return mark.empty() ? "none" : mark; }

class History {
 public:
  // Throws Failure if the file belongs to another lab.
  History(std::filesystem::path file, std::string lab);

  // Saves these marks as the latest, and returns how they differ from those before.
  std::vector<Move> record(const std::vector<Mark>& marks);

  const std::vector<Move>& moves() const { return moves_; }

  std::size_t size() const { return marks_.size(); }  // the students of the last run
  std::optional<double> last_mark(const std::string& id) const;

  // Every mark that each student has had, in the lab's points.
  std::map<std::string, std::set<double>> all_marks() const;

 private:
  void save() const;

  std::filesystem::path file_;
  std::string lab_;
  std::map<std::string, std::string> marks_;  // by student id
  std::vector<Move> moves_;
};

}  // namespace gpulab::classroom
