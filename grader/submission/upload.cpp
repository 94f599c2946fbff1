#include "submission/upload.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "submission/archive.h"
#include "submission/encoding.h"
#include "submission/notebook.h"
#include "submission/source_text.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::submission {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxArchiveNesting = 3;
constexpr std::size_t kMaxInnerArchives = 64;
constexpr std::size_t kMaxTextBytes = 64 << 20;
constexpr std::size_t kMaxNameBytes = 200;

bool has_extension(std::string_view name, std::initializer_list<std::string_view> extensions) {
  const std::string extension = to_lower(fs::path(name).extension().native());
  return std::ranges::contains(extensions, extension);
}

// Quotes and backslashes cannot appear in an #include, and brackets would confuse nvcc's messages.
std::string safe_name(std::string_view path) {
  std::vector<std::string> steps;
  for (const std::string_view step : split(path, '/')) {
    const std::string shown = printable_line(step);
    const std::string extension = shorten(fs::path(shown).extension().native(), 16);
    steps.push_back(shown.size() > kMaxNameBytes ? shorten(shown, kMaxNameBytes) + extension
                                                 : shown);
  }
  std::string name = join(steps, "/");
  std::ranges::replace_if(name, [](char c) { return c == '"' || c == '\\' || c == ':'; }, '_');
  return name;
}

// Canvas renames a second "a.tar.gz", and browsers drop extensions.
bool is_archive(std::string_view name, std::string_view start) {
  const bool is_zip = start.starts_with("PK\x03\x04");
  const bool is_gzip = start.starts_with("\x1F\x8B");
  return has_archive_name(name) || (is_zip && has_extension(name, {"", ".cu"})) ||
         (is_gzip && to_lower(name).contains(".tar"));
}

// One byte more than it may have, so that a file which is too large shows.
std::size_t bytes_to_read(std::string_view name) {
  return (has_notebook_name(name) ? kMaxNotebookBytes : kMaxSourceBytes) + 1;
}

class Collector {
 public:
  void add_input(const fs::path& input, const std::string& name) {
    const std::string origin = input.lexically_normal();
    if (is_directory(input) || (is_regular_file(input) && is_archive(name, read_file(input, 4)))) {
      const int nesting = is_directory(input) ? 0 : 1;
      visit_files(input, visitor(name, origin == "." ? "" : origin, nesting), limits_);
    } else {
      add_file(name, origin, read_file(input, bytes_to_read(name)));
    }
  }

  // Links are not followed, and nothing outside the file's own folder is read.
  void add_headers_beside(const fs::path& input, const std::string& name) {
    std::vector<std::string> pending = {safe_name(name)};
    const fs::path base = fs::path(pending.front()).parent_path();
    const fs::path home = fs::weakly_canonical(fs::absolute(input).parent_path());
    while (!pending.empty()) {
      const auto includer = files_.find(pending.back());
      pending.pop_back();
      if (includer == files_.end()) continue;
      for (const Include& include : includer->second.outline.includes) {
        const fs::path wanted =
            (fs::path(includer->second.folder()) / include.name).lexically_normal();
        const fs::path relative = wanted.lexically_relative(base);
        const fs::path path = (home / relative).lexically_normal();
        std::error_code absent;
        if (!include.quoted || wanted.is_absolute() || files_.contains(wanted)) continue;
        if (!is_within(path, home) || fs::canonical(path, absent) != path) continue;
        if (!is_regular_file(path)) continue;
        add_file(wanted, input.parent_path() / relative, read_file(path, kMaxSourceBytes + 1));
        pending.push_back(wanted);
      }
    }
  }

  std::vector<UploadedFile> take() {
    std::vector<UploadedFile> files;
    files.reserve(files_.size());
    for (auto& [name, file] : files_) files.push_back(std::move(file));
    return files;
  }

 private:
  Visitor visitor(const std::string& name, const std::string& origin, int nesting) {
    return [=, this](const Entry& entry) {
      const std::string inner_name = fs::path(name) / entry.path;
      const std::string inner_origin = fs::path(origin) / entry.path;
      if (has_archive_name(entry.path)) {
        add_archive(inner_name, inner_origin, entry, nesting + 1);
      } else {
        add_file(inner_name, inner_origin, entry.read(bytes_to_read(entry.path)));
      }
    };
  }

  void add_archive(const std::string& name, const std::string& origin, const Entry& entry,
                   int nesting) {
    if (nesting > kMaxArchiveNesting) {
      throw Refusal(fmt::format("{} is nested deeper than the limit of {} archives",
                                printable_line(origin), kMaxArchiveNesting));
    }
    if (++inner_archives_ > kMaxInnerArchives) {
      throw Refusal(fmt::format("there are more than the limit of {} archives", kMaxInnerArchives));
    }
    const std::string bytes = entry.read(limits_.packed_bytes + 1);
    count_read(bytes.size());
    visit_archive_bytes(origin, bytes, visitor(name, origin, nesting), limits_);
  }

  void add_file(const std::string& name, const std::string& origin, const std::string& bytes) {
    count_read(bytes.size());
    const auto cells =
        has_notebook_name(name) ? notebook_files(bytes) : std::vector<NotebookFile>();
    // Of two cells that write one header, the later must keep its name.
    for (const NotebookFile& cell : cells | std::views::reverse) {
      count_read(cell.text.size());
      add_text(name + "/" + cell.name, fmt::format("{} (cell {})", origin, cell.cell), cell.text);
    }
    if (!cells.empty()) return;
    add_text(name, origin, bytes);
  }

  void add_text(const std::string& name, const std::string& origin, const std::string& saved) {
    const std::string bytes = saved.size() > kMaxSourceBytes ? saved : without_utf16(saved);
    UploadedFile file{.source = {.name = safe_name(name), .origin = to_valid_utf8(origin)},
                      .problem = why_not_source(bytes).value_or(""),
                      .is_utf16 = bytes != saved};
    if (has_notebook_name(name) && !file.problem.empty()) {
      file.problem =
          "is a notebook in which no cell that starts with `%%writefile` or `%%cuda` could be "
          "read; hand in the .cu file itself";
    }
    if (file.problem.empty()) file.source.text = clean_source(bytes);
    text_bytes_ += file.source.text.size();
    if (text_bytes_ > kMaxTextBytes) {
      throw Refusal("the text files come to more than the limit of " +
                    describe_bytes(kMaxTextBytes));
    }
    file.outline = outline_of(file.source.text);
    // A zip may hold one name twice. Both count, so that neither is graded by luck.
    const fs::path wanted = file.source.name;
    while (files_.contains(file.source.name)) {
      file.source.name =
          wanted.parent_path() /
          fmt::format("{}-{}", files_.size(), fs::path(file.source.name).filename().native());
    }
    files_.emplace(std::string(file.source.name), std::move(file));
  }

  // Archives inside archives share one allowance.
  void count_read(std::size_t bytes) {
    constexpr std::size_t kEntryCost = 16 << 10;
    read_bytes_ += std::max(bytes, kEntryCost);
    if (read_bytes_ > limits_.unpacked_bytes) {
      throw Refusal("the files come to more than the limit of " +
                    describe_bytes(limits_.unpacked_bytes));
    }
  }

  ArchiveLimits limits_;
  std::map<std::string, UploadedFile> files_;
  std::size_t inner_archives_ = 0;
  std::uint64_t read_bytes_ = 0;
  std::size_t text_bytes_ = 0;
};

// The deepest folder that holds all of `paths`, which are absolute.
fs::path common_folder(const std::vector<fs::path>& paths) {
  fs::path folder = paths.front().parent_path();
  for (const fs::path& path : paths) {
    while (!is_within(path, folder)) folder = folder.parent_path();
  }
  return folder;
}

}  // namespace

std::string UploadedFile::file_name() const { return fs::path(source.name).filename(); }

std::string UploadedFile::folder() const {
  return source.name.substr(0, source.name.rfind('/') + 1);
}

bool has_header_name(std::string_view name) {
  return has_extension(name, {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc"});
}

bool has_unit_name(std::string_view name) {
  return has_extension(name, {".cu", ".cpp", ".cc", ".cxx", ".c"});
}

bool UploadedFile::is_header() const { return has_header_name(source.name); }

bool UploadedFile::is_unit() const { return has_unit_name(source.name); }

bool UploadedFile::is_blank() const { return problem.empty() && trim(source.text).empty(); }

std::vector<UploadedFile> read_upload(const std::vector<fs::path>& inputs, bool with_neighbours) {
  if (inputs.empty()) return {};
  std::vector<fs::path> paths;
  paths.reserve(inputs.size());
  for (const fs::path& input : inputs)
    paths.push_back((fs::absolute(input) / "").lexically_normal().parent_path());
  const fs::path root = common_folder(paths);
  const auto name_of = [&](std::size_t i) { return paths[i].lexically_relative(root).native(); };

  Collector collector;
  for (std::size_t i = 0; i < inputs.size(); ++i) collector.add_input(inputs[i], name_of(i));
  for (std::size_t i = 0; with_neighbours && i < inputs.size(); ++i)
    collector.add_headers_beside(inputs[i], name_of(i));
  return collector.take();
}

}  // namespace gpulab::submission
