#include "classroom/brightspace.h"

#include <fnmatch.h>

#include <algorithm>

#include "classroom/attempts.h"
#include "support/text.h"

namespace gpulab::classroom {
namespace {

constexpr std::string_view kBrightspaceGap = " - ";

std::optional<AttemptFile> read_brightspace_path(std::string_view path) {
  const std::string_view top = path.substr(0, path.find('/'));
  const std::size_t first = top.find(kBrightspaceGap);
  const Paths numbers = split(top.substr(0, first), '-');
  if (first == std::string::npos || numbers.size() != 2 ||
      !std::ranges::all_of(numbers, is_number)) {
    return std::nullopt;
  }
  const std::size_t who = first + kBrightspaceGap.size();
  // WHO may have gaps of its own, so the date is known by its year and time, in any language.
  for (std::size_t gap = top.find(kBrightspaceGap, who); gap != std::string::npos;) {
    const std::size_t start = gap + kBrightspaceGap.size();
    const std::size_t next = top.find(kBrightspaceGap, start);
    const std::string date(top.substr(start, next - start));
    if (fnmatch("*20[0-9][0-9]*[0-9][0-9][0-9]*", date.c_str(), 0) != 0 || !date.contains(' ')) {
      gap = next;
      continue;
    }
    const std::size_t file =
        next == std::string::npos ? top.size() + 1 : next + kBrightspaceGap.size();
    if (file > path.size()) break;
    return AttemptFile{.student = {.name = std::string(top.substr(who, gap - who)),
                                   .work = std::string(top.substr(0, gap))},
                       .attempt = date,
                       .time = parse_worded_moment(date),
                       .file = {std::string(path), std::string(path.substr(file))}};
  }
  return std::nullopt;
}

std::vector<std::string> brightspace_words(std::string_view name) {
  const std::string spaced = replace_all(replace_all(name, kBrightspaceGap, " "), ",", " ");
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty()) words.push_back(to_lower(word));
  }
  std::ranges::sort(words);
  return words;
}

}  // namespace

bool is_brightspace_entry(std::string_view entry) {
  return read_brightspace_path(entry).has_value();
}

std::vector<Upload> take_brightspace_uploads(Paths& paths) {
  std::vector<AttemptFile> files;
  std::erase_if(paths, [&](std::string_view path) {
    std::optional<AttemptFile> part = read_brightspace_path(path);
    if (part) files.push_back(*part);
    return part || path == "index.html";  // the students' comments
  });
  return uploads_by_attempt(files);
}

BrightspaceNames::BrightspaceNames(const Roster& roster) : roster_(roster) {
  for (std::size_t row = 0; row < roster.sheet().rows.size(); ++row) {
    if (roster.has_readable_name(row)) by_words_[brightspace_words(roster.name(row))].insert(row);
  }
}

Rows BrightspaceNames::find(std::string_view who) const {
  const std::vector<std::string> words = brightspace_words(who);
  Rows rows = with_words(words);
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::vector<std::string> others = words;
    others.erase(others.begin() + static_cast<long>(i));
    for (const std::size_t row : roster_.find(words[i])) {
      if (with_words(others).contains(row)) rows.insert(row);
    }
  }
  return rows;
}

Rows BrightspaceNames::with_words(const std::vector<std::string>& words) const {
  const auto found = by_words_.find(words);
  return found == by_words_.end() ? Rows() : found->second;
}

}  // namespace gpulab::classroom
