// What processes are using, read from /proc.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

namespace gpulab::sandbox {

struct ProcessUsage {
  int pid = 0;
  int parent = 0;
  bool asleep = false;     // its first thread waits for an event, and not for a core or a disk
  bool suspended = false;  // by a signal or a debugger
  double cpu_seconds = 0;  // with that of the children that it has waited for
  int threads = 0;
  std::uint64_t resident_bytes = 0;
};

// From the text of /proc/PID/stat.
std::optional<ProcessUsage> parse_usage(std::string_view stat);

// Nothing if the process has gone.
std::optional<ProcessUsage> usage_of(int pid);

bool all_threads_asleep(int pid);

// The size of the CUDA managed memory in the text of /proc/PID/maps.
std::uint64_t managed_bytes(std::string_view maps);

// Whether that text shows cuBLAS or the like, which some systems keep beside the C library.
bool has_maths_library(std::string_view maps);

// The room that a folder's contents take, each entry counting for at least a block. Stops counting
// once past `limit`.
std::uint64_t folder_bytes(const std::filesystem::path& folder, std::uint64_t limit);

// Finds the processes below ours. Construct it before starting any.
class Descendants {
 public:
  Descendants();

  std::vector<ProcessUsage> look();

 private:
  std::set<int> older_;  // not ours, so not worth reading again
};

}  // namespace gpulab::sandbox
