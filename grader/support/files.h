// Whole files, temporary folders and locks. Errors throw Failure, with the path and the cause.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/descriptor.h"

namespace gpulab {

// The file's bytes, or its first `limit`. To detect an oversized file, ask for one byte more.
std::string read_file(const std::filesystem::path& path, std::size_t limit = kNoLimit);

// Writes the file whole or not at all, making its folder if need be. A file that exists keeps its
// permissions. A device or a pipe, such as /dev/stdout, is written in place.
void write_file(const std::filesystem::path& path, std::string_view bytes,
                std::optional<std::filesystem::perms> permissions = std::nullopt);

// For scratch files that nobody reads yet: neither atomic nor flushed, and so quicker.
void write_scratch_file(const std::filesystem::path& path, std::string_view bytes);

void make_folders(const std::filesystem::path& folder);

// The regular files under `folder`, relative to it and sorted. Links to folders are not followed.
std::vector<std::filesystem::path> list_files(const std::filesystem::path& folder);

// Whether `path` is `folder` or lies under it, going by their spelling alone.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

// Removes a file or a tree as far as it can, even one whose permissions were taken away.
void remove_tree(const std::filesystem::path& path) noexcept;

// A new private folder, removed with its contents by the process that made it (not by a fork).
class TempFolder {
 public:
  TempFolder();  // under $TMPDIR
  explicit TempFolder(const std::filesystem::path& parent);
  TempFolder(TempFolder&& other) noexcept;
  TempFolder& operator=(TempFolder&& other) noexcept;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
  int owner_ = 0;
};

// Waits for an exclusive lock on `path`, which is created if need be. The lock lasts until the
// descriptor is closed or the process ends.
[[nodiscard]] Descriptor lock_file(const std::filesystem::path& path);

// As lock_file, but returns a closed descriptor at once if another holds the lock.
[[nodiscard]] Descriptor try_lock_file(const std::filesystem::path& path);

}  // namespace gpulab
