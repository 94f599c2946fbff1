// The names in a Blackboard download:
//
//   TITLE_LOGIN_attempt_2027-02-03-10-15-00_FILE      and for the receipt, ...-10-15-00.txt
//
// "attempt" is in the teacher's language, and the time has no zone. TITLE and LOGIN may both have
// underscores, but TITLE is the same throughout.
#pragma once

#include <string_view>
#include <vector>

#include "classroom/roster.h"
#include "classroom/upload.h"

namespace gpulab::classroom {

bool is_blackboard_entry(std::string_view entry);

// Takes the files that are Blackboard's out of `paths`.
std::vector<Upload> take_blackboard_uploads(Paths& paths, const Roster& roster);

}  // namespace gpulab::classroom
