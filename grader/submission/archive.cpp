#include "submission/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <memory>
#include <optional>
#include <vector>

#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

namespace gpulab::submission {
namespace {

namespace fs = std::filesystem;

bool is_litter(std::string_view name) {
  for (const char* known :
       {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".gpulab", ".cache", ".vs",
        ".vscode", ".idea", ".history", ".ipynb_checkpoints"}) {
    if (name == known) return true;
  }
  return name.starts_with("._") || name.ends_with(":Zone.Identifier");
}

// Counts what one archive or folder holds against the limits.
class Tally {
 public:
  Tally(std::string_view name, const ArchiveLimits& limits)
      : name_(printable_line(name)), limits_(limits) {}

  [[noreturn]] void refuse(const std::string& cause) const { throw Refusal(name_ + " " + cause); }

  bool visitor_takes_faults() const { return limits_.visitor_takes_faults; }

  void add_entry(std::size_t depth) {
    if (++entries_ > limits_.entries) {
      refuse(fmt::format("holds more than the limit of {} files", limits_.entries));
    }
    if (depth > limits_.folder_depth) {
      refuse(fmt::format("has folders nested deeper than the limit of {}", limits_.folder_depth));
    }
  }

  void add_unpacked(std::uint64_t bytes) {
    if (bytes > limits_.unpacked_bytes - unpacked_) {
      refuse("unpacks to more than the limit of " + describe_bytes(limits_.unpacked_bytes));
    }
    unpacked_ += bytes;
  }

  void check_packed(std::uint64_t bytes) const {
    if (bytes > limits_.packed_bytes) {
      refuse("is larger than the limit of " + describe_bytes(limits_.packed_bytes));
    }
  }

 private:
  std::string name_;
  ArchiveLimits limits_;
  std::size_t entries_ = 0;
  std::uint64_t unpacked_ = 0;
};

// libarchive converts names to the thread's locale, and drops those that it cannot.
class Utf8Locale {
 public:
  Utf8Locale() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    previous_ = uselocale(utf8);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(previous_); }

 private:
  locale_t previous_;
};

class ArchiveReader {
 public:
  explicit ArchiveReader(Tally tally)
      : tally_(std::move(tally)), archive_(archive_read_new(), archive_read_free) {
    for (const auto support : {archive_read_support_format_zip, archive_read_support_format_tar,
                               archive_read_support_format_7zip, archive_read_support_format_rar,
                               archive_read_support_format_rar5, archive_read_support_filter_gzip,
                               archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                               archive_read_support_filter_zstd}) {
      support(archive_.get());
    }
  }

  void visit_file(const fs::path& path, const Visitor& visit) {
    constexpr std::size_t kBlockBytes = 1 << 16;
    const Descriptor file = open_file(path, O_RDONLY);
    check_size(fs::file_size(path));
    check(archive_read_open_fd(archive_.get(), file.get(), kBlockBytes));
    visit_entries(visit);
  }

  void visit_bytes(std::string_view bytes, const Visitor& visit) {
    check_size(bytes.size());
    check(archive_read_open_memory(archive_.get(), bytes.data(), bytes.size()));
    visit_entries(visit);
  }

 private:
  void check_size(std::uint64_t bytes) const {
    if (bytes == 0) tally_.refuse("is empty");
    tally_.check_packed(bytes);
  }

  [[noreturn]] void refuse_as_damaged() const {
    const char* cause = archive_error_string(archive_.get());
    tally_.refuse(fmt::format("is damaged or is not an archive ({})",
                              printable_line(trim(cause != nullptr ? cause : "no cause given"))));
  }

  void check(int result) const {
    if (result < ARCHIVE_WARN) refuse_as_damaged();
  }

  // Nothing for litter. Windows tools write backslashes between folders.
  std::optional<std::string> safe_path(archive_entry* entry) {
    const char* stored = archive_entry_pathname(entry);
    const std::string path =
        replace_all(to_valid_utf8(stored != nullptr ? stored : "?"), "\\", "/");
    std::vector<std::string> steps;
    for (const std::string_view step : split(path, '/')) {
      if (!step.empty() && step != ".") steps.emplace_back(step);
    }
    const bool is_absolute = path.starts_with('/') || path.find(":/") == 1;
    const bool escapes =
        (is_absolute && !steps.empty()) || std::count(steps.begin(), steps.end(), "..") > 0;
    if (escapes && !tally_.visitor_takes_faults()) {
      tally_.refuse(fmt::format("holds a path that leads outside it: {}",
                                printable_line(shorten(path, 200))));
    }
    tally_.add_entry(steps.size());
    if (steps.empty() || std::ranges::any_of(steps, is_litter)) return std::nullopt;
    return join(steps, "/");
  }

  std::string read_entry(archive_entry* entry, std::size_t limit, std::uint64_t stated_size) {
    if (archive_entry_is_encrypted(entry) != 0) {
      tally_.refuse("is protected by a password; pack it again without one");
    }
    std::string bytes;
    std::array<char, 1 << 16> buffer;
    while (bytes.size() < limit) {
      const la_ssize_t count = archive_read_data(archive_.get(), buffer.data(),
                                                 std::min(buffer.size(), limit - bytes.size()));
      if (count < 0) refuse_as_damaged();  // a wrong checksum is only a warning to libarchive
      if (count == 0) break;
      bytes.append(buffer.data(), count);
      if (bytes.size() > stated_size) tally_.add_unpacked(count);
    }
    return bytes;
  }

  bool next_header(archive_entry*& entry) {
    const Utf8Locale locale;
    const int result = archive_read_next_header(archive_.get(), &entry);
    check(result);
    return result != ARCHIVE_EOF;
  }

  void visit_entries(const Visitor& visit) {
    for (archive_entry* entry = nullptr; next_header(entry);) {
      const std::optional<std::string> path = safe_path(entry);
      const auto size = static_cast<std::uint64_t>(archive_entry_size(entry));
      tally_.add_unpacked(size);
      const bool is_link = archive_entry_hardlink(entry) != nullptr;
      if (!path || archive_entry_filetype(entry) != AE_IFREG || is_link) continue;
      visit({*path, archive_entry_mtime(entry),
             [&](std::size_t limit) { return read_entry(entry, limit, size); }});
    }
  }

  Tally tally_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_;
};

void visit_folder(const fs::path& folder, const std::string& prefix, std::size_t depth,
                  const Visitor& visit, Tally& tally) {
  std::vector<fs::path> children;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    tally.add_entry(depth);
    if (!is_litter(at->path().filename().native())) children.push_back(at->path());
  }
  if (error) {
    const auto fail = [&](std::size_t /*limit*/) -> std::string {
      throw system_failure("cannot list " + folder.string(), error.value());
    };
    if (prefix.empty() || !tally.visitor_takes_faults()) fail(0);
    visit({prefix + "?", 0, fail});
  }
  std::sort(children.begin(), children.end());
  for (const fs::path& child : children) {
    const std::string path = prefix + to_valid_utf8(child.filename().native());
    struct stat status{};
    if (lstat(child.c_str(), &status) != 0) continue;
    if (S_ISREG(status.st_mode)) {
      visit({path, status.st_mtime, [&](std::size_t limit) { return read_file(child, limit); }});
    } else if (S_ISDIR(status.st_mode) && !exists(child / "meson-private", error)) {
      visit_folder(child, path + "/", depth + 1, visit, tally);
    }
  }
}

}  // namespace

bool has_archive_name(std::string_view name) {
  const std::string lower = to_lower(name);
  for (const char* ending :
       {".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst", ".7z", ".rar"}) {
    if (lower.ends_with(ending)) return true;
  }
  return false;
}

void visit_files(const fs::path& archive_or_folder, const Visitor& visit,
                 const ArchiveLimits& limits) {
  Tally tally(archive_or_folder.native(), limits);
  if (is_directory(archive_or_folder)) {
    visit_folder(archive_or_folder, "", 1, visit, tally);
  } else {
    ArchiveReader(tally).visit_file(archive_or_folder, visit);
  }
}

void visit_archive_bytes(std::string_view name, std::string_view bytes, const Visitor& visit,
                         const ArchiveLimits& limits) {
  ArchiveReader(Tally(name, limits)).visit_bytes(bytes, visit);
}

}  // namespace gpulab::submission
