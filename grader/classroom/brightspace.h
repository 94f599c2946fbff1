// The names in a Brightspace download:
//
//   USER-FOLDER - WHO - Feb 3, 2027 1015 PM, then "/" or " - ", then FILE
//
// USER is a number that no gradebook export has. WHO is the student's name, to which some
// institutions add a login or an id. The time has no zone and no seconds.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "classroom/roster.h"
#include "classroom/upload.h"

namespace gpulab::classroom {

bool is_brightspace_entry(std::string_view entry);

// Takes the files that are Brightspace's out of `paths`.
std::vector<Upload> take_brightspace_uploads(Paths& paths);

class BrightspaceNames {
 public:
  explicit BrightspaceNames(const Roster& roster);

  // The rows whose whole name WHO is, with or without one of their ids.
  Rows find(std::string_view who) const;

 private:
  Rows with_words(const std::vector<std::string>& words) const;

  const Roster& roster_;
  std::map<std::vector<std::string>, Rows> by_words_;  // sorted, as sites order a name differently
};

}  // namespace gpulab::classroom
