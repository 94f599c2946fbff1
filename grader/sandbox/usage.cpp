#include "sandbox/usage.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "support/descriptor.h"
#include "support/text.h"

namespace gpulab::sandbox {
namespace {

std::uint64_t leading_number(std::string_view text, int base = 10) {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

// The numbered entries of a folder under /proc.
std::set<int> ids_in(const std::string& folder) {
  std::set<int> ids;
  std::error_code gone;
  for (std::filesystem::directory_iterator at(folder, gone), end; !gone && at != end;
       at.increment(gone)) {
    ids.insert(static_cast<int>(leading_number(at->path().filename().native())));
  }
  ids.erase(0);
  return ids;
}

std::optional<ProcessUsage> read_usage(const std::string& folder) {
  const Descriptor file(open((folder + "/stat").c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 1024> text;
  const ssize_t size = file ? read(file.get(), text.data(), text.size()) : 0;
  if (size <= 0) return std::nullopt;
  return parse_usage({text.data(), static_cast<std::size_t>(size)});
}

std::vector<ProcessUsage> threads_of(int pid) {
  const std::string folder = "/proc/" + std::to_string(pid) + "/task/";
  std::vector<ProcessUsage> threads;
  for (const int id : ids_in(folder)) {
    if (const auto thread = read_usage(folder + std::to_string(id))) threads.push_back(*thread);
  }
  return threads;
}

}  // namespace

std::optional<ProcessUsage> parse_usage(std::string_view stat) {
  // The second field is a name of the program's own choosing, so the rest is found from the right.
  const std::size_t name_end = stat.rfind(") ");
  if (name_end == std::string_view::npos) return std::nullopt;
  const std::vector<std::string_view> rest = split(stat.substr(name_end + 2), ' ');
  if (rest.size() < 22) return std::nullopt;
  const auto field = [&](int number) { return leading_number(rest[number - 3]); };  // as in proc(5)
  const std::uint64_t ticks = field(14) + field(15) + field(16) + field(17);
  return ProcessUsage{
      .pid = static_cast<int>(leading_number(stat)),
      .parent = static_cast<int>(field(4)),
      .asleep = rest[0] != "R" && rest[0] != "D",
      .suspended = rest[0] == "T" || rest[0] == "t",
      .cpu_seconds = static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK)),
      .threads = static_cast<int>(field(20)),
      .resident_bytes = field(24) * sysconf(_SC_PAGESIZE)};
}

std::optional<ProcessUsage> usage_of(int pid) {
  std::optional<ProcessUsage> usage = read_usage("/proc/" + std::to_string(pid));
  if (usage && usage->resident_bytes == 0) {
    // A process whose first thread has ended shows its memory only under the others.
    for (const ProcessUsage& thread : threads_of(pid)) {
      usage->resident_bytes = std::max(usage->resident_bytes, thread.resident_bytes);
    }
  }
  return usage;
}

bool all_threads_asleep(int pid) {
  const std::vector<ProcessUsage> threads = threads_of(pid);
  return std::all_of(threads.begin(), threads.end(),
                     [](const ProcessUsage& thread) { return thread.asleep; });
}

std::uint64_t managed_bytes(std::string_view maps) {
  std::uint64_t total = 0;
  for (const std::string_view line : split_lines(maps)) {
    if (!line.ends_with(" /dev/nvidia-uvm")) continue;
    total += leading_number(line.substr(line.find('-') + 1), 16) - leading_number(line, 16);
  }
  return total;
}

bool has_maths_library(std::string_view maps) {
  constexpr std::array kNames = {"/libcublas",   "/libcudnn",    "/libcufft",
                                 "/libcusolver", "/libcusparse", "/libcutensor"};
  return std::any_of(kNames.begin(), kNames.end(),
                     [&](const char* name) { return maps.find(name) != std::string_view::npos; });
}

std::uint64_t folder_bytes(const std::filesystem::path& folder, std::uint64_t limit) {
  constexpr std::uint64_t kBlock = 4096;
  std::uint64_t total = 0;
  std::error_code gone;
  for (std::filesystem::recursive_directory_iterator at(folder, gone), end;
       !gone && at != end && total <= limit; at.increment(gone)) {
    struct stat status{};
    lstat(at->path().c_str(), &status);
    total += std::max<std::uint64_t>(status.st_size, kBlock);
  }
  return total;
}

Descendants::Descendants() : older_(ids_in("/proc")) {}

std::vector<ProcessUsage> Descendants::look() {
  const std::set<int> present = ids_in("/proc");
  std::erase_if(older_, [&](int pid) { return !present.contains(pid); });  // ids get reused
  std::vector<ProcessUsage> newer;
  for (const int pid : present) {
    if (older_.contains(pid)) continue;
    if (const auto usage = usage_of(pid)) newer.push_back(*usage);
  }

  std::set<int> family = {getpid()};
  for (std::size_t known = 0; known != family.size();) {
    known = family.size();
    for (const ProcessUsage& process : newer) {
      if (family.contains(process.parent)) family.insert(process.pid);
    }
  }
  std::erase_if(newer, [&](const ProcessUsage& process) { return !family.contains(process.pid); });
  return newer;
}

}  // namespace gpulab::sandbox
