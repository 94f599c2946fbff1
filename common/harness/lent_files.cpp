// Without Landlock, the sandbox cannot tell a program's own folder from /tmp, and so lets it make
// no file. The judge lends it files in memory instead, and these functions open one of those
// whenever the program opens a file to write. C++'s streams come through `fopen` too.
//
// Each function is weak, so a program may define its own.
#undef _FORTIFY_SOURCE  // it would define some of these inline

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <sstream>
#include <string>
#include <vector>

#include "program_start.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
namespace gpulab::harness {
namespace {

namespace fs = std::filesystem;

fs::path full_name(const char* path) {
  std::error_code ignored;
  return fs::absolute(path, ignored).lexically_normal();
}

// The descriptor that stands for `path`, or -1.
int lent_file(const char* path, bool is_written) {
  const char* named = std::getenv(kLentFilesVariable);
  if (named == nullptr || path == nullptr || std::strncmp(path, "/dev/", 5) == 0) return -1;
  // Never destroyed, as a program may write its files from `atexit`.
  static auto& names = *[named] {
    auto* all = new std::vector<fs::path>;
    std::istringstream lines(named);
    for (std::string line; std::getline(lines, line);) all->push_back(full_name(line.c_str()));
    return all;
  }();
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto slot = std::find(names.begin(), names.end(), full_name(path)) - names.begin();
  if (slot == std::ssize(names)) {
    if (!is_written || slot == kLentFiles) return -1;
    names.push_back(full_name(path));
  }
  return kFirstLentFile + static_cast<int>(slot);
}

// Every copy of a descriptor has the same position, which suits a file that is open once at a time.
int reopen(int lent, bool empties, bool appends) {
  if (empties && ftruncate(lent, 0) != 0) return -1;
  lseek(lent, 0, appends ? SEEK_END : SEEK_SET);
  return dup(lent);
}

int reopen(int lent, const char* mode) { return reopen(lent, *mode == 'w', *mode == 'a'); }

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

extern "C" {

[[gnu::weak]] int open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  const int lent = lent_file(path, (flags & O_CREAT) != 0);
  if (lent >= 0) return reopen(lent, (flags & O_TRUNC) != 0, (flags & O_APPEND) != 0);
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, mode));
}

[[gnu::weak]] int creat(const char* path, mode_t mode) {
  return open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

[[gnu::weak]] std::FILE* fopen(const char* path, const char* mode) {
  const int lent = lent_file(path, *mode != 'r');
  if (lent >= 0) return fdopen(reopen(lent, mode), mode);
  return real<std::FILE*(const char*, const char*)>("fopen")(path, mode);
}

[[gnu::weak]] std::FILE* freopen(const char* path, const char* mode, std::FILE* stream) {
  const int lent = lent_file(path, *mode != 'r');
  if (lent < 0) {
    return real<std::FILE*(const char*, const char*, std::FILE*)>("freopen")(path, mode, stream);
  }
  std::fflush(stream);
  const int copy = reopen(lent, mode);
  const bool is_moved = dup2(copy, fileno(stream)) >= 0;
  close(copy);
  return is_moved ? stream : nullptr;
}

[[gnu::weak, gnu::alias("open")]] int open64(const char*, int, ...);
[[gnu::weak]] std::FILE* fopen64(const char* path, const char* mode) { return fopen(path, mode); }

}  // extern "C"
}  // namespace gpulab::harness
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
