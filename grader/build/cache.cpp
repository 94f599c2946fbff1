#include "build/cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/paths.h"
#include "support/text.h"

namespace gpulab::build {
namespace {

// Entries go in one of 16 shelves by their key, so that making room never lists the whole cache.
constexpr std::uint64_t kShelves = 16;
constexpr std::size_t kChecksumDigits = 32;

// An entry is a checksum and then fields, each as "LENGTH:BYTES": the artifact, the log, and the
// name and state of each input.
void append_field(std::string& entry, std::string_view field) {
  entry.append(std::to_string(field.size())).append(":").append(field);
}

std::string_view take_field(std::string_view& entry) {
  std::size_t length = 0;
  std::from_chars(entry.data(), entry.data() + entry.size(), length);
  const std::string_view field = entry.substr(entry.find(':') + 1, length);
  entry.remove_prefix(field.data() + field.size() - entry.data());
  return field;
}

std::string state_of(const std::filesystem::path& file) {
  return access(file.c_str(), F_OK) == 0 ? hash_hex(read_file(file)) : "absent";
}

// A file saved during the compile may not be what the compiler saw.
bool changed_since(const std::filesystem::path& file, std::chrono::system_clock::time_point start) {
  constexpr std::chrono::milliseconds kClockTick(10);
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return false;
  const auto changed = std::chrono::seconds(status.st_ctim.tv_sec) +
                       std::chrono::nanoseconds(status.st_ctim.tv_nsec);
  return changed + kClockTick > start.time_since_epoch();
}

void make_room(const std::filesystem::path& shelf, std::uint64_t capacity) {
  struct Entry {
    std::filesystem::file_time_type used;
    std::uint64_t bytes;
    std::filesystem::path path;
  };
  std::vector<Entry> entries;
  for (const auto& file : std::filesystem::directory_iterator(shelf)) {
    std::error_code gone;
    const Entry entry{file.last_write_time(gone), file.file_size(gone), file.path()};
    if (!gone) entries.push_back(entry);
  }
  std::sort(entries.begin(), entries.end(), [](auto& a, auto& b) { return a.used > b.used; });
  std::uint64_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.bytes;
    if (total > capacity) unlink(entry.path.c_str());
  }
}

}  // namespace

Cache::Cache() : Cache(cache_folder() / "builds-2", kDefaultCapacity) {}

Cache::Cache(std::filesystem::path folder, std::uint64_t capacity)
    : folder_(std::move(folder)), capacity_(capacity) {}

std::filesystem::path Cache::path_of(const std::string& key) const {
  return folder_ / key.substr(0, 1) / key;
}

std::optional<Artifact> Cache::load(const std::string& key) const {
  try {
    const std::string entry = read_file(path_of(key));
    std::string_view fields =
        std::string_view(entry).substr(std::min(kChecksumDigits, entry.size()));
    if (!entry.starts_with(hash_hex(fields))) return std::nullopt;
    Artifact artifact;
    artifact.bytes = take_field(fields);
    artifact.log = take_field(fields);
    artifact.fatbin_hash = take_field(fields);
    while (!fields.empty()) {
      const std::filesystem::path input = take_field(fields);
      if (take_field(fields) != state_of(input)) return std::nullopt;
    }
    utimensat(AT_FDCWD, path_of(key).c_str(), nullptr, 0);
    return artifact;
  } catch (const Failure&) {
    return std::nullopt;
  }
}

void Cache::store(const std::string& key, const Artifact& artifact, const Inputs& inputs) const {
  const std::filesystem::path path = path_of(key);
  const std::filesystem::path draft = path.native() + "." + random_hex(8);
  try {
    std::string fields;
    append_field(fields, artifact.bytes);
    append_field(fields, artifact.log);
    append_field(fields, artifact.fatbin_hash);
    for (const auto& input : inputs.files) {
      append_field(fields, input.native());
      append_field(fields, state_of(input));
      if (changed_since(input, inputs.read_from)) return;
    }
    // The checksum stands in for a flush to disk, which would take longer than the link.
    write_scratch_file(draft, hash_hex(fields) + fields);
    std::filesystem::rename(draft, path);
    make_room(path.parent_path(), capacity_ / kShelves);
  } catch (const std::runtime_error&) {
    unlink(draft.c_str());
  }
}

std::vector<std::filesystem::path> parse_dependencies(std::string_view rule) {
  const std::string text = replace_all(replace_all(rule, "\\\n", " "), "$$", "$");
  std::vector<std::filesystem::path> files;
  std::string name;
  for (std::size_t at = text.find(':') + 1; at <= text.size(); ++at) {
    if (at == text.size() || text[at] == ' ' || text[at] == '\n') {
      if (!name.empty()) files.emplace_back(std::exchange(name, {}));
    } else {
      const bool is_escape = text[at] == '\\' && (text[at + 1] == ' ' || text[at + 1] == '#');
      name += text[is_escape ? ++at : at];
    }
  }
  return files;
}

}  // namespace gpulab::build
