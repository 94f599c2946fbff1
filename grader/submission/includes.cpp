#include "submission/includes.h"

#include <fmt/core.h>

#include <map>

#include "support/errors.h"
#include "support/text.h"

namespace gpulab::submission {
namespace {

constexpr std::size_t kMaxIncludedFiles = 200;
constexpr std::size_t kMaxIncludeLines = 50'000;
constexpr std::size_t kMaxNamesakes = 100;

std::filesystem::path written_path(const Include& include) {
  return replace_all(include.name, "\\", "/");
}

const UploadedFile* resolve(const UploadedFile& includer, const Include& include, Files namesakes) {
  const std::string beside = (includer.folder() / written_path(include)).lexically_normal();
  const std::string ending = "/" + include.name;
  const auto ends_as_written = [&](const UploadedFile& file) {
    return ("/" + file.source.name).ends_with(ending);
  };
  std::erase(namesakes, &includer);
  if (!include.quoted) namesakes = those_where(namesakes, ends_as_written);
  prefer(namesakes, [&](const UploadedFile& file) { return file.source.name == beside; });
  prefer(namesakes, ends_as_written);
  prefer(namesakes, [&](const UploadedFile& file) { return file.folder() == includer.folder(); });
  return namesakes.size() == 1 ? namesakes.front() : nullptr;
}

}  // namespace

std::string included_file_name(const Include& include) {
  return to_lower(written_path(include).filename().native());
}

void link_includes(std::vector<UploadedFile>& files) {
  std::map<std::string, Files> by_file_name;
  std::size_t include_lines = 0;
  for (const UploadedFile& file : files) {
    Files& namesakes = by_file_name[to_lower(file.file_name())];
    if (namesakes.size() < kMaxNamesakes) namesakes.push_back(&file);
    include_lines += file.outline.includes.size();
  }
  if (include_lines > kMaxIncludeLines) {
    throw Refusal(
        fmt::format("there are more than the limit of {} #include lines", kMaxIncludeLines));
  }
  for (UploadedFile& file : files) {
    for (const Include& include : file.outline.includes) {
      file.included.push_back(resolve(file, include, by_file_name[included_file_name(include)]));
    }
  }
}

Files with_includes(const UploadedFile& file) {
  Files parts = {&file};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const UploadedFile* part : parts[i]->included) {
      if (part != nullptr && !holds(parts, part)) parts.push_back(part);
      if (parts.size() > kMaxIncludedFiles) {
        throw Refusal(fmt::format("{} includes more than the limit of {} files",
                                  printable_line(file.source.origin), kMaxIncludedFiles));
      }
    }
  }
  return parts;
}

}  // namespace gpulab::submission
