// The names in a Moodle download and the statuses in its worksheet, as mod/assign writes them:
//
//   NAME[_NUMBER]_assignsubmission_KIND, then "/", "_/" or "_", then FILE
//
// NUMBER is a participant's or a group's, and the two are counted apart. So a number that is in the
// worksheet proves nothing until NAME agrees.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "classroom/roster.h"
#include "classroom/upload.h"

namespace gpulab::classroom {

// The submitter and this one file; nothing if the path is not Moodle's.
std::optional<Upload> read_moodle_path(std::string_view path);

// The same for a group's name in the worksheet, and for what is left of it in a file's name.
std::string moodle_group_key(std::string_view name);

// Whether Moodle would write `name` for this row's participant.
bool is_moodle_name_of(std::string_view name, std::size_t row, const Roster& roster);

struct MoodleStatus {
  bool late = false;
  bool draft = false;
};

// For somebody who has handed in, and in any language.
MoodleStatus read_moodle_status(std::string_view status);

}  // namespace gpulab::classroom
