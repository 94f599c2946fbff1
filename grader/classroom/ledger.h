// Every mark that gpulab has ever written into a gradebook, by its cell. A mark that is not here is
// a person's.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "classroom/history.h"

namespace gpulab::classroom {

// A column and a row each have several names, of which a later export may keep only one.
struct CellKey {
  std::vector<std::string> column;  // a mark is noted under the first
  std::vector<std::string> row;
  std::string student;  // their id
  double scale = 1;     // the column's points for each of the lab's
};

class Ledger {
 public:
  // Without the file, the folder is new or from gpulab 0.1.0, which kept only its `history`.
  Ledger(std::filesystem::path file, const History& history);

  bool has_entry(const CellKey& cell, std::string_view entry) const;  // in any of its readings
  void add(const CellKey& cell, double mark);

  // The same for whole files. 0.1.0 noted none, so with none noted, any file passes for ours.
  bool has_file(std::string_view bytes) const;
  void add_file(std::string_view bytes);

  // Call it before the gradebook is written, so that no mark of ours is ever out there unnoted.
  void save() const;

 private:
  bool has(const CellKey& cell, double mark) const;

  using Marks = std::map<std::string, std::set<double>>;

  std::filesystem::path file_;
  std::map<std::string, Marks> columns_;
  std::set<std::string> file_hashes_;
  Marks unscaled_;  // 0.1.0's: by student, in the lab's points
};

}  // namespace gpulab::classroom
