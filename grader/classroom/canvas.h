// The names in a Canvas download, as its lib/content_zipper.rb writes them:
//
//   NAME_[LATE_]USER_FILEID_FILE      NAME_[LATE_]USER_text.html      [LATE_]anon_CODE_FILEID_FILE
//
// NAME is a student's or a group's. Canvas takes every "_DIGITS_" out of it, so the first number in
// an entry is USER, unless NAME ends in one. "team_3_4711_90210_a.cu" is thus user 3's file
// "90210_a.cu" or user 4711's "a.cu", and nothing further on can be an id.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "classroom/roster.h"
#include "classroom/upload.h"

namespace gpulab::classroom {

// How many of the download's top files speak for its being Canvas's.
std::size_t count_canvas_files(const Paths& files);

// Takes the files that are Canvas's out of `paths`. Of several attempts, only the last is kept.
std::vector<Upload> take_canvas_uploads(Paths& paths, const Roster& roster);

// Whether Canvas would write `name` for this row's student. For a group it writes the group's.
bool is_canvas_name_of(std::string_view name, std::size_t row, const Roster& roster);

// The name before Canvas numbered a resubmission: "scan-2.cu" and "scan-<uuid>.cu" were "scan.cu".
std::string without_canvas_suffix(const std::string& name);

// Gives the files in `folder` their names back, where the lab or the student's code asks for them.
// Of two versions of such a file the newer stays, and the student gets a concern.
void undo_canvas_renaming(Upload& upload, const std::filesystem::path& folder,
                          const std::filesystem::path& lab_folder);

}  // namespace gpulab::classroom
