#include "classroom/moodle.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "support/text.h"

namespace gpulab::classroom {
namespace {

constexpr std::string_view kMoodleMark = "_assignsubmission_";

// A word with an accent is just "?": it has other bytes after a Mac has unzipped it, or a
// spreadsheet has saved it.
std::set<std::string> words_of_name(std::string_view name) {
  std::string spaced(name);
  std::ranges::replace_if(
      spaced, [](char letter) { return letter == ',' || letter == '\t' || letter == '\n'; }, ' ');
  const std::string plain = to_lower(moodle_group_key(spaced));
  std::set<std::string> words;
  for (const std::string_view word : split(plain, ' ')) {
    if (!word.empty()) words.emplace(is_ascii(word) ? word : "?");
  }
  return words;
}

bool has_all_words(const std::set<std::string>& whole, const std::set<std::string>& part) {
  return std::includes(whole.begin(), whole.end(), part.begin(), part.end());
}

}  // namespace

std::optional<Upload> read_moodle_path(std::string_view path) {
  const std::size_t mark = path.substr(0, path.find('/')).find(kMoodleMark);
  if (mark == std::string_view::npos) return std::nullopt;
  std::size_t file = path.find_first_of("_/", mark + kMoodleMark.size());
  if (file == std::string_view::npos) return std::nullopt;
  file += path.substr(file).starts_with("_/") ? 2 : 1;

  Upload upload{.files = {{std::string(path), std::string(path.substr(file))}}};
  Student& student = upload.student;
  student.is_from_the_lms = true;
  student.name = student.work = path.substr(0, mark);
  const std::size_t last = student.work.rfind('_');
  if (last != std::string::npos && is_number(student.work.substr(last + 1))) {
    student.key = student.work.substr(last + 1);
    student.name.resize(last);
  }
  return upload;
}

std::string moodle_group_key(std::string_view name) {
  std::string text = replace_all(replace_all(name, "_", " "), "\u00a0", " ");
  // The name is escaped as HTML before it is cleaned, so "R&D" becomes "Ramp;D".
  for (const char* rest : {"amp;", "lt;", "gt;", "quot;", "#039;"})
    text = replace_all(text, rest, "");
  std::string key;
  for (const char letter : text) {
    const bool is_cleaned = static_cast<unsigned char>(letter) < ' ' ||
                            std::string_view("&<>\"`|':\\/").contains(letter);
    if (!is_cleaned && !(letter == ' ' && key.ends_with(' '))) key += letter;
  }
  return std::string(trim(key));
}

bool is_moodle_name_of(std::string_view name, std::size_t row, const Roster& roster) {
  const Sheet& sheet = roster.sheet();
  // A worksheet has groups only where groups hand in, so nothing less than the very name will do.
  if (!sheet.cell(row, Role::group).empty()) {
    return moodle_group_key(name) == moodle_group_key(roster.name(row));
  }
  const std::set<std::string> written = words_of_name(name);
  // Sites choose which parts of a name to show, and in what order.
  const std::set<std::string> listed = words_of_name(roster.name(row));
  if (has_all_words(written, listed) || has_all_words(listed, written)) return true;
  // Under anonymous marking everybody is "Participant", as in the worksheet's identifiers.
  const std::string& identifier = sheet.rows[row][sheet.column(Role::participant).value_or(0)];
  return written == words_of_name(identifier.substr(0, identifier.find_first_of("0123456789")));
}

// "STATE - REMARK - REMARK". Only a draft's state has brackets: "Draft (not submitted)". Of the
// remarks with a figure, one tells how late the work is and one the date of an extension.
MoodleStatus read_moodle_status(std::string_view status) {
  const std::string lines = replace_all(replace_all(status, " – ", "\n"), " - ", "\n");
  const Paths parts = split(lines, '\n');
  const auto is_duration = [](std::string_view remark) {
    const bool is_date = remark.contains(':') ||
                         fnmatch("*[0-9][0-9][0-9][0-9]*", std::string(remark).c_str(), 0) == 0;
    return !is_date && remark.find_first_of("0123456789") != std::string_view::npos;
  };
  return {.late = std::any_of(parts.begin() + 1, parts.end(), is_duration),
          .draft = parts[0].ends_with(")") || parts[0].ends_with("）")};
}

}  // namespace gpulab::classroom
