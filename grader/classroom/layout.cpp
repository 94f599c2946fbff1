#include "classroom/layout.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "classroom/blackboard.h"
#include "classroom/brightspace.h"
#include "classroom/canvas.h"
#include "classroom/moodle.h"
#include "submission/archive.h"
#include "submission/notebook.h"
#include "submission/upload.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

constexpr std::string_view kMakeFolders =
    "its names are in a form that gpulab does not read; put each student's last attempt in a "
    "folder that is named by their login, email or id";

// One that is recognised, and refused.
struct ForeignLayout {
  std::string_view system;
  std::string_view pattern;  // # is a digit
  std::string_view remedy;
};
constexpr ForeignLayout kForeignLayouts[] = {
    {"Brightspace", "#*-#* - * - *", kMakeFolders},
    {"Brightspace", "*- ??? #*, #### *## [AP]M*", kMakeFolders},
    {"Gradescope", "submission_#####*/",
     "only its submission_metadata.yml says whose each folder is; give the whole export"},
};

// "al/" for "al/src/a.cu", and "al.cu" for "al.cu".
std::string_view top_entry(std::string_view path) {
  const std::size_t slash = path.find('/');
  return slash == std::string_view::npos ? path : path.substr(0, slash + 1);
}

bool is_folder(std::string_view entry) { return entry.ends_with('/'); }

bool is_notepads(std::string_view entry) { return to_lower(entry).ends_with(".cu.txt"); }

// "al" for "al/", "al.cu", "al.tar.gz" and "al.cu.txt".
std::string stem_of(std::string_view entry) {
  const std::string_view stem = entry.substr(0, entry.rfind(is_folder(entry) ? '/' : '.'));
  const bool has_two = is_notepads(entry) || to_lower(stem).ends_with(".tar");
  return std::string(has_two && !is_folder(entry) ? stem.substr(0, stem.rfind('.')) : stem);
}

template <typename Predicate>
std::size_t count_where(const Paths& paths, Predicate holds) {
  return std::ranges::count_if(paths, holds);
}

// The download, seen from inside one of the folders that might wrap it.
struct Level {
  std::string wrapper;
  Paths paths;
  Paths entries;  // the top ones, each once
  Platform platform = Platform::folders;
  const ForeignLayout* foreign = nullptr;
  std::string_view foreign_entry;
  std::size_t evidence = 0;  // the entries that an LMS wrote, or that name a student

  bool is_from_an_lms() const { return platform != Platform::folders || foreign != nullptr; }
};

// Every entry has one vote, so no student's file name decides for the class.
void recognise(Level& level, const Roster& roster) {
  const Paths& entries = level.entries;
  const std::size_t works = count_where(entries, could_be_work);
  const auto wins = [&](std::size_t votes) {
    if (votes <= level.evidence || 2 * votes < works) return false;
    level.evidence = votes;
    return true;
  };
  const auto is_gradescopes = [](std::string_view entry) {
    return entry.starts_with("submission_") && is_folder(entry);
  };
  if (std::ranges::contains(entries, kGradescopeMetadata) &&
      wins(count_where(entries, is_gradescopes))) {
    level.platform = Platform::gradescope;
  }
  if (wins(count_where(entries, is_blackboard_entry))) level.platform = Platform::blackboard;
  if (wins(count_where(entries, is_brightspace_entry))) level.platform = Platform::brightspace;
  for (const ForeignLayout& foreign : kForeignLayouts) {
    if (level.platform == Platform::brightspace) break;
    const std::string pattern = replace_all(foreign.pattern, "#", "[0-9]");
    const auto fits = [&](std::string_view entry) {
      return fnmatch(pattern.c_str(), std::string(entry).c_str(), 0) == 0;
    };
    if (!wins(count_where(entries, fits))) continue;
    level.foreign = &foreign;
    level.foreign_entry = *std::ranges::find_if(entries, fits);
  }
  const auto is_moodles = [](std::string_view entry) {
    return read_moodle_path(entry).has_value();
  };
  for (const auto& [platform, votes] : {std::pair(Platform::canvas, count_canvas_files(entries)),
                                        {Platform::moodle, count_where(entries, is_moodles)}}) {
    if (!wins(votes)) continue;
    level.platform = platform;
    level.foreign = nullptr;
  }
  Rows named;
  for (const std::string_view entry : entries)
    named.merge(roster.find_by_file_name(stem_of(entry)));
  if (named.size() <= level.evidence) return;
  level.platform = Platform::folders;
  level.foreign = nullptr;
  level.evidence = named.size();
}

Level level_in(const std::vector<std::string>& paths, std::string wrapper, const Roster& roster) {
  Level level{.wrapper = std::move(wrapper)};
  std::set<std::string_view> entries;
  for (const std::string_view path : paths) {
    if (!path.starts_with(level.wrapper)) continue;
    entries.insert(top_entry(level.paths.emplace_back(path.substr(level.wrapper.size()))));
  }
  level.entries.assign(entries.begin(), entries.end());
  recognise(level, roster);
  return level;
}

bool is_repository(const Level& level, const course::Lab& lab) {
  return std::ranges::any_of(level.paths, [&](std::string_view path) {
    return path.starts_with("labs/" + lab.name + "/") ||
           (path.starts_with("labs/") && path.ends_with("/lab.toml") &&
            split(path, '/').size() == 3);
  });
}

// Whether these are one student's files, with no gradebook to say.
bool is_one_submission(const Level& level, const course::Lab& lab) {
  if (is_repository(level, lab)) return true;
  if (count_where(level.entries, is_folder) > 1) return false;
  const auto is_answer = [](std::string_view entry) {
    return to_lower(entry).ends_with(".cu") || submission::has_archive_name(entry) ||
           submission::has_notebook_name(entry);
  };
  return count_where(level.entries, is_answer) < 2 ||
         std::ranges::contains(level.entries, lab.file);
}

// A lone folder may wrap the class or be a class of one. The class is where the most entries speak
// for it, or failing any, where the folders first branch.
Level find_class(const std::vector<std::string>& paths, const course::Lab& lab,
                 const Roster& roster) {
  constexpr std::size_t kMostWrappers = 16;
  std::vector<Level> levels = {level_in(paths, "", roster)};
  while (levels.size() <= kMostWrappers) {
    const Level& level = levels.back();
    const auto work = std::ranges::find_if(level.entries, could_be_work);
    if (level.is_from_an_lms() || count_where(level.entries, could_be_work) != 1 ||
        !is_folder(*work) || is_repository(level, lab)) {
      break;
    }
    levels.push_back(level_in(paths, level.wrapper + std::string(*work), roster));
  }
  const auto best =
      std::max_element(levels.begin(), levels.end(),
                       [](const Level& a, const Level& b) { return a.evidence < b.evidence; });
  if (best->evidence > 0) return *best;
  if (levels.size() > 1 && is_one_submission(levels.back(), lab)) levels.pop_back();
  return levels.back();
}

// STUDENT/FILE, or STUDENT.cu, or STUDENT.zip.
Upload read_plain_path(std::string_view path) {
  const std::string_view entry = top_entry(path);
  const std::string stem = stem_of(entry);
  const std::string name(is_folder(entry) ? path.substr(entry.size()) : path);
  return {{.name = stem, .key = stem, .work = stem}, {{std::string(path), name}}};
}

// Nothing for a stray.
std::optional<Upload> read_path(std::string_view path, Platform platform,
                                const std::set<std::string>& owners) {
  const std::string_view entry = top_entry(path);
  if (auto upload = read_moodle_path(path); upload && platform == Platform::moodle) return upload;
  if (platform == Platform::folders && owners.contains(stem_of(entry)))
    return read_plain_path(path);
  if (platform == Platform::gradescope && is_folder(entry)) return read_plain_path(path);
  if (!could_be_work(entry)) return std::nullopt;
  Upload upload = read_plain_path(path);
  upload.student = {.work = std::string(entry),
                    .doubt = "it is not named as the rest of the download is"};
  return upload;
}

void keep_only_the_lab(Upload& upload, const std::string& lab) {
  std::vector<UploadFile> inside;
  bool has_labs = false;
  const std::string folder = "labs/" + lab + "/";
  for (const auto& [path, name] : upload.files) {
    if (name.starts_with(folder)) inside.push_back({path, name.substr(folder.size())});
    has_labs |= name.starts_with("labs/") && name.ends_with("/lab.toml");
  }
  // A repository without this lab has not handed it in, whatever its other labs hold.
  if (has_labs || !inside.empty()) upload.files = std::move(inside);
}

// Whom files are named after. A report or a header alone counts only if it names a student.
std::set<std::string> owners_of(const Paths& entries, const Roster& roster) {
  std::set<std::string> owners;
  for (const std::string_view entry : entries) {
    const std::string stem = stem_of(entry);
    if (could_be_work(entry) || !roster.find_by_file_name(stem).empty()) owners.insert(stem);
  }
  return owners;
}

}  // namespace

bool could_be_work(std::string_view entry) {
  return is_folder(entry) || submission::has_unit_name(entry) ||
         submission::has_archive_name(entry) || submission::has_notebook_name(entry) ||
         is_notepads(entry);
}

Layout read_layout(const std::vector<std::string>& paths, const course::Lab& lab,
                   const Roster& roster) {
  Level level = find_class(paths, lab, roster);
  if (level.foreign != nullptr) {
    throw Failure(fmt::format("this is a {} download, going by `{}`, and {}", level.foreign->system,
                              printable_line(level.foreign_entry), level.foreign->remedy));
  }
  Layout layout{.platform = level.platform, .wrapper = level.wrapper};
  for (const std::string& path : paths) {
    if (!path.starts_with(layout.wrapper)) layout.strays.push_back(path);
  }
  if (layout.platform == Platform::canvas) {
    layout.uploads = take_canvas_uploads(level.paths, roster);
  } else if (layout.platform == Platform::blackboard) {
    layout.uploads = take_blackboard_uploads(level.paths, roster);
  } else if (layout.platform == Platform::brightspace) {
    layout.uploads = take_brightspace_uploads(level.paths);
  }

  const std::set<std::string> owners = owners_of(level.entries, roster);
  std::map<std::string, Upload> by_work;
  for (const std::string_view path : level.paths) {
    if (const std::optional<Upload> part = read_path(path, layout.platform, owners)) {
      const auto [whole, is_new] = by_work.emplace(part->student.work, *part);
      if (!is_new) whole->second.files.push_back(part->files[0]);
    } else if (path != kGradescopeMetadata) {
      layout.strays.emplace_back(path);
    }
  }
  for (auto& [work, upload] : by_work) layout.uploads.push_back(std::move(upload));
  for (Upload& upload : layout.uploads) {
    keep_only_the_lab(upload, lab.name);
    upload.student.handed_in = !upload.files.empty();
    for (UploadFile& file : upload.files) file.path.insert(0, layout.wrapper);
  }
  return layout;
}

}  // namespace gpulab::classroom
