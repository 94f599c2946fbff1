#include "classroom/layout.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "submission/archive.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kMoodleMark = "_assignsubmission_";

using Paths = std::vector<std::string_view>;

// One reading of a path.
struct Claim {
  Student student;
  std::string file;
};

std::string_view top_folder(std::string_view path) {
  const std::size_t slash = path.find('/');
  return slash == kNowhere ? "" : path.substr(0, slash);
}

bool is_loose_answer(std::string_view path) {
  return top_folder(path).empty() && (path.ends_with(".cu") || submission::has_archive_name(path));
}

// NAME_[LATE_]USER_FILEID_FILE, or NAME_[LATE_]USER_text.html. NAME and FILE may hold numbers and
// underscores themselves, so there can be several readings. The likeliest comes first.
std::vector<Claim> canvas_readings(std::string_view path, const std::set<std::string>& known_ids) {
  const Paths parts = split(path, '_');
  std::multimap<std::tuple<bool, bool, std::size_t>, Claim, std::greater<>> ranked;
  for (std::size_t i = 1; i + 1 < parts.size() && top_folder(path).empty(); ++i) {
    const std::string_view next = parts[i + 1];
    const bool is_typed = next == "text.html" || next == "link.html";
    const bool is_anonymous = i <= 2 && parts[i - 1] == "anon";
    if (!is_number(parts[i]) && !is_anonymous) continue;
    if (!is_typed && (!is_number(next) || i + 2 == parts.size())) continue;

    Claim claim{.file =
                    std::string(path.substr(parts[is_typed ? i + 1 : i + 2].data() - path.data()))};
    Student& student = claim.student;
    student.late = to_lower(parts[is_anonymous ? 0 : i - 1]) == "late" && i > 1;
    if (is_anonymous) {
      student.name = "anon_" + std::string(parts[i]);
    } else {
      student.key = parts[i];
      student.name = path.substr(0, parts[student.late ? i - 1 : i].data() - path.data() - 1);
    }
    // Ids are long, and the numbers that people put in names are short.
    const std::size_t digits = std::min(parts[i].size(), next.size());
    const bool is_known = is_anonymous || known_ids.contains(student.key);
    ranked.emplace(std::tuple(student.late, is_known, digits), std::move(claim));
  }
  std::vector<Claim> readings;
  for (auto& [rank, claim] : ranked) readings.push_back(std::move(claim));
  return readings;
}

std::optional<Claim> canvas_claim(std::string_view path, const std::set<std::string>& known_ids) {
  std::vector<Claim> readings = canvas_readings(path, known_ids);
  if (readings.empty()) return std::nullopt;
  Student& student = readings[0].student;
  if (readings.size() > 1 && !student.late && !known_ids.contains(student.key)) {
    student.concerns.push_back("the file's name could also mean Canvas id " +
                               readings[1].student.key + "; --gradebook would settle it");
  }
  return readings[0];
}

// NAME[_NUMBER]_assignsubmission_KIND, then "/", "_/" or "_", then FILE.
std::optional<Claim> moodle_claim(std::string_view path) {
  const std::size_t mark = path.substr(0, path.find('/')).find(kMoodleMark);
  if (mark == kNowhere) return std::nullopt;
  std::size_t file = path.find_first_of("_/", mark + kMoodleMark.size());
  if (file == kNowhere) return std::nullopt;
  file += path.substr(file).starts_with("_/") ? 2 : 1;

  Claim claim{.file = std::string(path.substr(file))};
  std::string_view name = path.substr(0, mark);
  const std::size_t last = name.rfind('_');
  if (last != kNowhere && is_number(name.substr(last + 1))) {
    claim.student.key = name.substr(last + 1);
    name = name.substr(0, last);
  }
  claim.student.name = name;
  return claim;
}

// STUDENT/FILE, or STUDENT.cu, or STUDENT.zip.
std::optional<Claim> folder_claim(std::string_view path) {
  std::string owner(top_folder(path));
  std::string file(owner.empty() ? path : path.substr(owner.size() + 1));
  if (is_loose_answer(path)) {
    owner = path.substr(0, path.rfind('.'));
    if (owner.ends_with(".tar")) owner.resize(owner.size() - 4);
  }
  if (owner.empty()) return std::nullopt;
  return Claim{{.name = owner, .key = owner}, std::move(file)};
}

Platform platform_of(const Paths& paths) {
  std::set<std::string_view> others;
  std::size_t canvas_files = 0;
  for (const std::string_view path : paths) {
    if (path == kGradescopeMetadata) return Platform::gradescope;
    if (moodle_claim(path)) return Platform::moodle;
    if (!canvas_readings(path, {}).empty()) {
      ++canvas_files;
    } else if (const auto claim = folder_claim(path)) {
      others.insert(path.substr(0, claim->student.key.size()));
    }
  }
  return canvas_files > 0 && canvas_files >= others.size() ? Platform::canvas : Platform::folders;
}

// The folders around the class. In a class of one, the student's own folder is not among them.
std::string find_wrapper(Paths paths) {
  std::string wrapper;
  std::string entered;
  while (platform_of(paths) == Platform::folders) {
    std::set<std::string_view> folders;
    for (const std::string_view path : paths) folders.insert(top_folder(path));
    folders.erase("");
    const bool has_answers = std::any_of(paths.begin(), paths.end(), is_loose_answer);
    const bool is_repository = folders.contains("labs") && folders.contains("common");
    if (is_repository || (has_answers && folders.size() < 2)) {
      const bool all_archives = std::none_of(paths.begin(), paths.end(), [](std::string_view path) {
        return is_loose_answer(path) && path.ends_with(".cu");
      });
      return all_archives && !is_repository && paths.size() > 1 ? entered : wrapper;
    }
    if (folders.size() != 1) return folders.empty() ? wrapper : entered;
    const std::string only = std::string(*folders.begin()) + "/";
    if (only == "labs/" && !entered.empty()) return wrapper;
    wrapper = std::exchange(entered, entered + only);
    std::erase_if(paths, [&](std::string_view path) { return !path.starts_with(only); });
    for (std::string_view& path : paths) path.remove_prefix(only.size());
  }
  return entered;
}

void keep_only_the_lab(Upload& upload, const std::string& lab) {
  std::map<std::string, std::string> inside;
  bool is_repository = false;
  const std::string folder = "/labs/" + lab + "/";
  for (const auto& [path, name] : upload.files) {
    const std::size_t at = ("/" + name).find(folder);
    if (at == 0) inside[path] = name.substr(folder.size() - 1);
    is_repository |= name.starts_with("labs/") && name.ends_with("/lab.toml");
  }
  // A repository without this lab has not handed it in, whatever its other labs hold.
  if (is_repository || !inside.empty()) upload.files = std::move(inside);
}

std::optional<Claim> claim_of(Platform platform, std::string_view path,
                              const std::set<std::string>& canvas_ids) {
  if (platform == Platform::canvas) return canvas_claim(path, canvas_ids);
  if (platform == Platform::moodle) return moodle_claim(path);
  return folder_claim(path);
}

bool is_canvas_suffix(std::string_view text) {
  constexpr std::size_t kUuidLength = 36;
  return is_number(text) ||
         (text.size() == kUuidLength && text.find_first_not_of("0123456789abcdef-") == kNowhere);
}

}  // namespace

Layout read_layout(const std::vector<std::string>& paths, const std::string& lab,
                   const std::set<std::string>& canvas_ids) {
  Layout layout{.wrapper = find_wrapper({paths.begin(), paths.end()})};
  Paths inner;
  for (const std::string& path : paths) {
    if (path.starts_with(layout.wrapper)) {
      inner.push_back(std::string_view(path).substr(layout.wrapper.size()));
    } else {
      layout.strays.push_back(path);
    }
  }
  layout.platform = platform_of(inner);

  std::map<std::pair<std::string, std::string>, Upload> uploads;  // by key, or failing that by name
  for (const std::string_view path : inner) {
    const std::optional<Claim> claim = claim_of(layout.platform, path, canvas_ids);
    if (!claim) {
      if (path != kGradescopeMetadata) layout.strays.emplace_back(path);
      continue;
    }
    const Student& student = claim->student;
    const bool by_name = student.key.empty() || layout.platform == Platform::moodle;
    Upload& upload = uploads[{student.key, by_name ? student.name : ""}];
    if (upload.files.empty()) upload.student = student;
    upload.files[layout.wrapper + std::string(path)] = claim->file;
  }
  for (auto& [key, upload] : uploads) {
    keep_only_the_lab(upload, lab);
    upload.student.handed_in = !upload.files.empty();
    layout.uploads.push_back(std::move(upload));
  }
  return layout;
}

std::string without_canvas_suffix(const std::string& name) {
  const std::size_t dot = name.ends_with(".tar.gz") ? name.size() - 7 : name.rfind('.');
  const std::string_view stem = std::string_view(name).substr(0, dot);
  for (std::size_t dash = stem.find('-', 1); dash != kNowhere; dash = stem.find('-', dash + 1)) {
    if (is_canvas_suffix(stem.substr(dash + 1)))
      return name.substr(0, dash) + name.substr(stem.size());
  }
  return name;
}

}  // namespace gpulab::classroom
