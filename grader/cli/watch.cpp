#include "cli/watch.h"

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <set>
#include <string>
#include <thread>

#include "cli/command.h"
#include "report/style.h"
#include "submission/upload.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

namespace gpulab::cli {
namespace {

// Windows folders mounted in WSL, and network folders, send no notice of changes, and their times
// can be coarse. So contents are polled.
constexpr std::chrono::milliseconds kPollInterval{150};
constexpr std::size_t kMostWatchedBytes = 4 << 20;  // of each file

bool looks_like_source(const std::filesystem::path& file) {
  const std::string name = file.filename();
  return (submission::has_unit_name(name) || submission::has_header_name(name)) &&
         !name.starts_with('.');  // editors' own files
}

std::set<std::filesystem::path> watched_files(const std::filesystem::path& path) {
  std::set<std::filesystem::path> files;
  if (std::filesystem::is_directory(path)) {
    for (const auto& file : list_files(path)) files.insert(path / file);
  } else {
    const auto folder = std::filesystem::absolute(path).parent_path();
    for (const auto& entry : std::filesystem::directory_iterator(folder))
      files.insert(entry.path());
  }
  std::erase_if(files, [](const auto& file) { return !looks_like_source(file); });
  files.insert(path);
  return files;
}

std::string fingerprint(const std::vector<std::filesystem::path>& paths) {
  Hasher hasher;
  try {
    for (const auto& path : paths) {
      for (const auto& file : watched_files(path)) {
        if (!std::filesystem::is_regular_file(file) || access(file.c_str(), R_OK) != 0) continue;
        hasher.add(file.string()).add(read_file(file, kMostWatchedBytes));
      }
    }
  } catch (const std::exception& error) {
    hasher.add(error.what());  // editors save by renaming, so a file can be gone for a moment
  }
  return hasher.hex();
}

// Returns once the files differ from `seen` and have stopped changing.
void wait_for_save(const std::vector<std::filesystem::path>& paths, const std::string& seen) {
  for (std::string last = seen;;) {
    std::this_thread::sleep_for(kPollInterval);
    const std::string now = fingerprint(paths);
    if (now != seen && now == last) return;
    last = now;
  }
}

void run_in_child(const std::function<int()>& action) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw system_failure("cannot start a check");
  if (child == 0) {
    int status = kCouldNot;
    try {
      status = action();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "error: %s\n", printable(error.what()).c_str());
    }
    std::fflush(nullptr);
    std::_Exit(status);
  }
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace

void watch(const std::vector<std::filesystem::path>& paths, const std::function<int()>& action) {
  const report::Style style = report::style_for(stdout);
  const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  const std::string watching = "watching " + printable_line(paths.front().filename().string()) +
                               (paths.size() > 1 ? " and others" : "") + "; Ctrl-C stops\n";
  for (;;) {
    const std::string seen = fingerprint(paths);  // first, so that a save during the run counts
    if (is_terminal) std::fputs("\x1b[H\x1b[2J", stdout);
    run_in_child(action);
    std::fputs(style.paint(report::Ink::faint, watching).c_str(), stdout);
    std::fflush(stdout);
    wait_for_save(paths, seen);
    if (!is_terminal) std::fputs("\n", stdout);
  }
}

}  // namespace gpulab::cli
