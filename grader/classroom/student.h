// A member of the class, as a download or the teacher's gradebook knows them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "classroom/moment.h"

namespace gpulab::classroom {

enum class Platform { folders, canvas, moodle, gradescope, blackboard, brightspace };

struct EarlierAttempt {
  std::string files;  // their digest; empty if they were not copied
  std::optional<Moment> submitted;
  bool is_refused = false;
};

struct Student {
  std::string id;    // unique in the class and safe as a file name
  std::string name;  // for people to read; never used to tell students apart
  // Canvas's user id, Moodle's participant number, Gradescope's student id, Blackboard's login, or
  // the folder's name.
  std::string key;
  std::string email;
  bool late = false;
  bool is_from_the_lms = false;  // Canvas or Moodle named the work, and says whether it is late
  std::optional<Moment> submitted;
  std::vector<EarlierAttempt> earlier;  // the earliest first
  // What the download calls their submission, and adjustments.toml too. A group's members share it.
  std::string work;
  bool handed_in = false;
  std::string files;    // the digest of their work; empty if none, or if it was not copied
  std::string refusal;  // why it was not copied, if the fault is theirs
  std::string failure;  // or if it is ours
  std::vector<std::string> concerns;  // what a person should look at
  std::optional<std::size_t> row;     // theirs in the gradebook
  std::string doubt;                  // why the work has no row
  std::string assigned_at;            // "adjustments.toml:7", if a person said whose the work is
  bool may_be_a_groups = false;       // and if so, the download does not name the others
};

// Gives every student an id made from their key, or failing that their email or work. Unmatched
// work never takes the id of somebody in the gradebook.
void assign_ids(std::vector<Student>& students);

// The same for every spelling that a spreadsheet gives one key: "0042", "'0042", "42.0", " 42".
std::string normal_key(std::string_view key);

// In lower case and sorted, so that "Ay, Zoë", "Zoë Ay" and "ayzoë" agree.
std::u32string letters_of(std::string_view name);

bool is_number(std::string_view text);
bool is_ascii(std::string_view text);

}  // namespace gpulab::classroom
