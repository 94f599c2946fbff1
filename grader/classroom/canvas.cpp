#include "classroom/canvas.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <functional>
#include <map>
#include <set>

#include "submission/archive.h"
#include "submission/includes.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSearchedForIncludes = 2 << 20;

// One way to read an entry.
struct Reading {
  std::string name;
  std::string user;  // empty under anonymous grading
  bool late = false;
  std::uint64_t file_id = 0;  // grows with time; 0 for typed text and links
  UploadFile file;

  std::string work() const { return user.empty() ? name : name + "_" + user; }
};

bool is_canvas_id(std::string_view part) { return is_number(part) && part[0] != '0'; }

bool suits_canvas_name(unsigned char byte) {
  return byte >= 0x80 || std::isalnum(byte) != 0 || byte == '_' || byte == '-';
}

// Adds the reading whose FILEID_FILE or text.html starts at parts[at], if there is one.
void add_reading(std::string_view path, const Paths& parts, std::size_t at, Reading reading,
                 std::vector<Reading>& readings) {
  if (at >= parts.size()) return;
  const auto rest = [&](std::size_t i) { return path.substr(parts[i].data() - path.data()); };
  if (!is_among(rest(at), {"text.html", "link.html"})) {
    if (!is_canvas_id(parts[at]) || at + 1 == parts.size() || rest(at + 1).empty()) return;
    std::from_chars(parts[at].data(), parts[at].data() + parts[at].size(), reading.file_id);
    ++at;
  }
  reading.file = {std::string(path), std::string(rest(at))};
  readings.push_back(std::move(reading));
}

std::vector<Reading> named_readings(std::string_view path) {
  const Paths parts = split(path, '_');
  const std::size_t first = std::find_if(parts.begin() + 1, parts.end(), is_number) - parts.begin();
  const bool late_follows = first + 1 < parts.size() && parts[first + 1] == "LATE";
  std::vector<Reading> readings;
  for (const std::size_t user : {first, first + (late_follows ? 2 : 1)}) {
    if (user >= parts.size() || !is_canvas_id(parts[user])) continue;
    const bool late = user > 1 && parts[user - 1] == "LATE";
    const std::string name(path.substr(0, parts[late ? user - 1 : user].data() - path.data() - 1));
    if (!std::ranges::all_of(name, suits_canvas_name)) continue;
    add_reading(path, parts, user + 1, {name, std::string(parts[user]), late}, readings);
  }
  return readings;
}

std::vector<Reading> anonymous_readings(std::string_view path) {
  const Paths parts = split(path, '_');
  const std::size_t anon = parts[0] == "LATE" ? 1 : 0;
  std::vector<Reading> readings;
  if (anon + 1 < parts.size() && parts[anon] == "anon") {
    add_reading(path, parts, anon + 2,
                {.name = "anon_" + std::string(parts[anon + 1]), .late = anon == 1}, readings);
  }
  return readings;
}

// "al_2027_11_14.cu" would pass for user 2027's file "14.cu".
bool is_dated_file(std::string_view path) {
  const std::string_view stem = path.substr(0, path.find('.'));
  const Paths before = split(without_date(stem), '_');
  return without_date(stem) != stem && std::none_of(before.begin() + 1, before.end(), is_number);
}

// The entries that have any reading. A download is anonymous as a whole, or not at all.
std::vector<std::vector<Reading>> read_entries(const Paths& paths) {
  std::vector<std::vector<Reading>> named;
  std::vector<std::vector<Reading>> anonymous;
  for (const std::string_view path : paths) {
    if (path.contains('/') || is_dated_file(path)) continue;
    if (auto readings = named_readings(path); !readings.empty())
      named.push_back(std::move(readings));
    if (auto readings = anonymous_readings(path); !readings.empty())
      anonymous.push_back(std::move(readings));
  }
  return anonymous.size() > named.size() ? anonymous : named;
}

bool is_in_gradebook(const Reading& reading, const Roster& roster) {
  return !roster.find(reading.user, Role::canvas_id).empty();
}

bool has_users_name(const Reading& reading, const Roster& roster) {
  const Rows rows = roster.find(reading.user, Role::canvas_id);
  return !rows.empty() && roster.has_readable_name(*rows.begin()) &&
         is_canvas_name_of(reading.name, *rows.begin(), roster);
}

// Older releases wrote "late", which only the student's name tells from the end of a group's.
void take_lower_case_late(Reading& reading, const Roster& roster) {
  constexpr std::string_view kLate = "_late";
  if (!reading.name.ends_with(kLate)) return;
  Reading late = reading;
  late.name.resize(late.name.size() - kLate.size());
  late.late = true;
  if (has_users_name(late, roster)) reading = late;
}

// Keeps the one reading that `holds` picks out, if it picks out one.
template <typename Evidence>
void settle_by(std::vector<Reading>& readings, Evidence holds) {
  if (std::ranges::count_if(readings, holds) != 1) return;
  std::erase_if(readings, std::not_fn(holds));
}

// What the entries with only one reading show.
struct Certainties {
  std::set<std::string> works;
  std::set<std::uint64_t> file_ids;
};

// The strongest evidence first. Two readings may remain.
void settle(std::vector<Reading>& readings, const Certainties& certain, const Roster& roster) {
  settle_by(readings, [&](const Reading& one) { return has_users_name(one, roster); });
  settle_by(readings, [&](const Reading& one) { return certain.works.contains(one.work()); });
  const auto is_listed = [&](const Reading& one) { return is_in_gradebook(one, roster); };
  const auto listed = std::ranges::find_if(readings, is_listed);
  if (listed == readings.end()) return;
  // One assignment's file ids lie close together. A far smaller one is a number from a name, and
  // then the id before it is a classmate's by chance.
  const bool is_out_of_line = listed->file_id != 0 && !certain.file_ids.empty() &&
                              listed->file_id < *certain.file_ids.begin() / 2;
  if (!is_out_of_line) settle_by(readings, is_listed);
}

// A download has one attempt of each student, but two downloads may be unpacked into one folder.
// An attempt is late as a whole, and has no two files of one name.
Upload last_attempt(std::vector<Reading> files) {
  std::stable_sort(files.begin(), files.end(), [](const Reading& a, const Reading& b) {
    return std::pair(a.file_id, a.late) > std::pair(b.file_id, b.late);
  });
  const Reading& newest = files.front();
  Upload upload{
      .student = {
          .name = newest.name, .key = newest.user, .late = newest.late, .is_from_the_lms = true}};
  upload.student.work = newest.work();
  std::set<std::string> names;
  for (const Reading& reading : files) {
    if (reading.late == newest.late && names.insert(reading.file.name).second) {
      upload.files.push_back(reading.file);
    } else {
      upload.student.concerns.push_back("left out " + reading.file.path +
                                        ", as an earlier attempt");
    }
  }
  std::reverse(upload.files.begin(), upload.files.end());
  return upload;
}

// A Mac unzips "ë" as "e" and a combining accent, U+0300 to U+036F. Then only the plain letters can
// be compared, and the name that is written so has more of them.
bool is_decomposed_form(std::string_view name, std::string_view other) {
  if (name.find_first_of("\xCC\xCD") == std::string_view::npos || is_ascii(other)) return false;
  const std::u32string all = letters_of(name);
  std::u32string plain = letters_of(other);
  std::erase_if(plain, [](char32_t letter) { return letter >= 0x80; });
  return std::includes(all.begin(), all.end(), plain.begin(), plain.end());
}

bool is_canvas_suffix(std::string_view text) {
  constexpr std::size_t kUuidLength = 36;
  return is_number(text) || (text.size() == kUuidLength &&
                             text.find_first_not_of("0123456789abcdef-") == std::string_view::npos);
}

// In lower case, and without their folders.
std::set<std::string> included_names(const Upload& upload, const fs::path& folder) {
  std::set<std::string> names;
  for (const UploadFile& file : upload.files) {
    if (!submission::has_unit_name(file.name) && !submission::has_header_name(file.name)) continue;
    const std::string text = read_file(folder / file.name, kSearchedForIncludes);
    for (const submission::Include& include : submission::outline_of(text).includes) {
      names.insert(submission::included_file_name(include));
    }
  }
  return names;
}

}  // namespace

std::size_t count_canvas_files(const Paths& files) {
  // In Canvas a user has one name. Names that share a number are LOGIN_LAB_VERSION or the like.
  const std::vector<std::vector<Reading>> entries = read_entries(files);
  std::map<std::string, std::set<std::string>> names;
  for (const auto& readings : entries) {
    for (const Reading& reading : readings) names[reading.user].insert(reading.name);
  }
  return std::ranges::count_if(entries, [&](const std::vector<Reading>& readings) {
    return std::ranges::any_of(readings, [&](const Reading& reading) {
      return reading.user.empty() || names[reading.user].size() == 1;
    });
  });
}

std::vector<Upload> take_canvas_uploads(Paths& paths, const Roster& roster) {
  std::vector<std::vector<Reading>> entries = read_entries(paths);
  Certainties certain;
  std::set<std::string, std::less<>> taken;
  for (std::vector<Reading>& readings : entries) {
    for (Reading& reading : readings) take_lower_case_late(reading, roster);
    taken.insert(readings[0].file.path);
    if (readings.size() > 1) continue;
    certain.works.insert(readings[0].work());
    if (readings[0].file_id != 0) certain.file_ids.insert(readings[0].file_id);
  }
  std::erase_if(paths, [&](std::string_view path) { return taken.contains(path); });

  std::map<std::string, std::vector<Reading>> works;
  std::map<std::string, std::string> doubts;
  for (std::vector<Reading>& readings : entries) {
    settle(readings, certain, roster);
    const Reading& reading = readings.back();
    works[reading.work()].push_back(reading);
    if (readings.size() > 1) {
      doubts[reading.work()] = "its name fits Canvas's ids " + readings[0].user + " and " +
                               reading.user +
                               (roster.sheet().rows.empty() ? "; give --gradebook" : "");
    } else if (reading.user.empty()) {
      doubts[reading.work()] =
          "Canvas hides whose it is; download again once the grades are posted";
    }
  }
  std::vector<Upload> uploads;
  for (auto& [work, files] : works) {
    Student& student = uploads.emplace_back(last_attempt(std::move(files))).student;
    student.doubt = doubts[work];
    if (!student.doubt.empty()) student.key.clear();
  }
  return uploads;
}

bool is_canvas_name_of(std::string_view name, std::size_t row, const Roster& roster) {
  const std::string listed = roster.name(row);
  return !roster.has_readable_name(row) || letters_of(name) == letters_of(listed) ||
         is_decomposed_form(name, listed) || is_decomposed_form(listed, name);
}

std::string without_canvas_suffix(const std::string& name) {
  // The number stands before the whole extension: "lab-1.tar.gz".
  for (std::size_t dash = name.find('-', 1); dash != std::string::npos;
       dash = name.find('-', dash + 1)) {
    const std::size_t dot = std::min(name.find('.', dash), name.size());
    const bool is_last = name.find('-', dot) == std::string::npos;
    if (is_last && is_canvas_suffix(std::string_view(name).substr(dash + 1, dot - dash - 1))) {
      return name.substr(0, dash) + name.substr(dot);
    }
  }
  return name;
}

void undo_canvas_renaming(Upload& upload, const fs::path& folder, const fs::path& lab_folder) {
  const std::set<std::string> included = included_names(upload, folder);
  std::map<std::string, std::vector<std::string>> versions;  // by their first name; the newest last
  for (const UploadFile& file : upload.files) {
    // The student's own code shows that "part-1.h" was never "part.h".
    const bool is_own_name = included.contains(to_lower(file.name));
    versions[is_own_name ? file.name : without_canvas_suffix(file.name)].push_back(file.name);
  }
  for (const auto& [original, names] : versions) {
    if (!included.contains(to_lower(original)) && !fs::exists(lab_folder / original)) {
      const bool is_code =
          submission::has_unit_name(original) || submission::has_archive_name(original);
      if (is_code && names.size() > 1) {
        upload.student.concerns.push_back(join(names, " and ") + " may be different attempts");
      }
      continue;
    }
    for (std::size_t i = 0; i + 1 < names.size(); ++i) {
      fs::remove(folder / names[i]);
      upload.student.concerns.push_back("left out " + names[i] + ", as " + names.back() +
                                        " is newer");
    }
    fs::rename(folder / names.back(), folder / original);
  }
}

}  // namespace gpulab::classroom
