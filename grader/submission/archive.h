// Reading the files of a folder or an archive that somebody else made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace gpulab::submission {

// The defaults suit one student's upload.
struct ArchiveLimits {
  std::uint64_t packed_bytes = 256 << 20;
  std::uint64_t unpacked_bytes = 1 << 30;
  std::size_t entries = 20'000;
  std::size_t folder_depth = 32;
  // In a class's download, a fault in one place is one student's. So a path with ".." is visited,
  // and a folder that cannot be listed is visited as a file in it that cannot be read.
  bool visitor_takes_faults = false;
};

// One regular file. It is valid only during the visit.
struct Entry {
  std::string path;           // relative and in UTF-8, with '/' between folders and no ".."
  std::int64_t modified = 0;  // seconds since 1970
  // Its bytes, or the first `limit` of them. Call it at most once; a file that is not read is
  // cheap.
  std::function<std::string(std::size_t limit)> read;
};

using Visitor = std::function<void(const Entry&)>;

// Whether the name ends in .zip, .tar, .tar.gz, .tgz, .7z, .rar or the like.
bool has_archive_name(std::string_view name);

// Visits the files of an archive in its own order, or of a folder in sorted order, holding none in
// memory. Links and litter (__MACOSX, ._*, .DS_Store, .git, ...) are passed over; archives inside
// are not opened. Throws Refusal for a damaged or encrypted archive, a path that escapes, or a
// passed limit.
void visit_files(const std::filesystem::path& archive_or_folder, const Visitor& visit,
                 const ArchiveLimits& limits = {});

// The same for an archive in memory. `name` is for messages.
void visit_archive_bytes(std::string_view name, std::string_view bytes, const Visitor& visit,
                         const ArchiveLimits& limits = {});

}  // namespace gpulab::submission
