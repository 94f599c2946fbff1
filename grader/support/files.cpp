#include "support/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/errors.h"
#include "support/hash.h"

namespace gpulab {
namespace {

namespace fs = std::filesystem;

void write_then_rename(const fs::path& draft, const fs::path& path, std::string_view bytes,
                       std::optional<fs::perms> permissions) {
  const std::string attempt = "cannot write to " + path.string();
  // The file is never more open than it will end up, since it may hold a secret.
  const auto mode = permissions ? static_cast<mode_t>(*permissions) : 0666;
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) throw system_failure(attempt);
  write_all(file.get(), bytes, path.native());
  if (permissions) fchmod(file.get(), mode);  // Windows drives under WSL have no modes to set
  if (fdatasync(file.get()) != 0 && errno != EINVAL) throw system_failure(attempt);
  if (::rename(draft.c_str(), path.c_str()) != 0) throw system_failure(attempt);
}

void restore_folder_permissions(const fs::path& folder) {
  std::error_code error;
  if (!fs::is_directory(fs::symlink_status(folder, error))) return;
  fs::permissions(folder, fs::perms::owner_all, error);
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    restore_folder_permissions(at->path());
  }
}

Descriptor lock_with(const fs::path& path, int operation) {
  make_folders(path.parent_path());
  // Another user's lock file can still be locked through a read-only descriptor.
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file) file = open_file(path, fs::exists(path) ? O_RDONLY : O_RDWR | O_CREAT);
  while (flock(file.get(), operation) != 0) {
    if (errno == EWOULDBLOCK) return {};
    if (errno != EINTR) throw system_failure("cannot lock " + path.string());
  }
  return file;
}

fs::path system_temp_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t limit) {
  const Descriptor file = open_file(path, O_RDONLY);
  try {
    return read_all(file.get(), limit);
  } catch (const Failure& failure) {
    throw Failure(path.string() + ": " + failure.what());
  }
}

void write_file(const fs::path& path, std::string_view bytes,
                std::optional<fs::perms> permissions) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  const bool is_stream = is_within(path, "/dev/fd") || path == "/dev/stdout" ||
                         path == "/dev/stderr" || fs::is_other(status);
  if (is_stream) {
    write_all(open_file(path, O_WRONLY | O_APPEND).get(), bytes, path.native());
    return;
  }
  if (!permissions && fs::exists(status)) permissions = status.permissions();
  const fs::path target = fs::exists(status) ? fs::canonical(path) : path;
  make_folders(target.parent_path());
  const fs::path draft = target.parent_path() / (".gpulab-" + random_hex(8) + ".tmp");
  try {
    write_then_rename(draft, target, bytes, permissions);
  } catch (const Failure&) {
    fs::remove(draft, ignored);
    throw;
  }
}

void write_scratch_file(const fs::path& path, std::string_view bytes) {
  make_folders(path.parent_path());
  write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), bytes, path.native());
}

void make_folders(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw system_failure("cannot make the folder " + folder.string(), error.value());
}

std::vector<fs::path> list_files(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    std::error_code dangling;
    if (at->is_regular_file(dangling)) files.push_back(at->path().lexically_relative(folder));
  }
  if (error) throw system_failure("cannot list " + folder.string(), error.value());
  std::sort(files.begin(), files.end());
  return files;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_normal().lexically_relative(folder.lexically_normal());
  return !relative.empty() && *relative.begin() != "..";
}

void remove_tree(const fs::path& path) noexcept {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  restore_folder_permissions(path);
  fs::remove_all(path, error);
}

TempFolder::TempFolder() : TempFolder(system_temp_folder()) {}

TempFolder::TempFolder(const fs::path& parent) : owner_(getpid()) {
  make_folders(parent);
  std::string name = fs::canonical(parent) / "gpulab-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw system_failure("cannot make a temporary folder in " + parent.string());
  }
  path_ = name;
}

TempFolder::TempFolder(TempFolder&& other) noexcept
    : path_(std::move(other.path_)), owner_(std::exchange(other.owner_, 0)) {}

TempFolder& TempFolder::operator=(TempFolder&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(owner_, other.owner_);
  return *this;
}

TempFolder::~TempFolder() {
  if (owner_ == getpid()) remove_tree(path_);
}

Descriptor lock_file(const fs::path& path) { return lock_with(path, LOCK_EX); }

Descriptor try_lock_file(const fs::path& path) { return lock_with(path, LOCK_EX | LOCK_NB); }

}  // namespace gpulab
