#include "sandbox/watch.h"

#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <utility>

namespace gpulab::sandbox {

Limit Watch::look(const std::vector<ProcessUsage>& processes, double ended_cpu_seconds) {
  ProcessUsage total{.cpu_seconds = ended_cpu_seconds};
  std::uint64_t managed = 0;
  for (const ProcessUsage& process : processes) {
    total.cpu_seconds += process.cpu_seconds;
    total.threads += process.threads;
    total.resident_bytes += process.resident_bytes;
    if (!plan_.settings.gpu) continue;
    const std::string maps = maps_of(process.pid);
    if (has_maths_library(maps)) return Limit::library;
    managed += managed_bytes(maps);
  }
  // Counting looks, and not the clock, leaves out time in which the whole machine stood still.
  if (is_idle(processes, total.cpu_seconds)) idle_seconds_ += kMillisecondsBetweenLooks / 1000.0;

  const Limits& limits = plan_.settings.limits;
  if (total.threads > limits.tasks) return Limit::tasks;
  if (managed > limits.managed_bytes) return Limit::managed_memory;
  if (total.resident_bytes > limits.memory_bytes) return Limit::memory;
  if (total.cpu_seconds > limits.cpu_seconds) return Limit::cpu_time;
  if (idle_seconds_ > limits.idle_seconds) return Limit::idle_time;
  return look_at_files();
}

Limit Watch::look_at_files() const {
  const Limits& limits = plan_.settings.limits;
  struct stat output{};
  fstat(STDOUT_FILENO, &output);
  if (static_cast<std::uint64_t>(output.st_size) > limits.output_bytes) return Limit::output;
  if (folder_bytes(plan_.scratch, limits.file_bytes) > limits.file_bytes) return Limit::file_size;
  return Limit::none;
}

// While the judge works, or waits for a core, the program may well be waiting for it.
bool Watch::is_idle(const std::vector<ProcessUsage>& processes, double cpu_seconds) {
  const int judge = plan_.settings.judge;
  const ProcessUsage judges_usage = usage_of(judge).value_or(ProcessUsage{});
  if (judges_usage.suspended) return false;  // as by Ctrl-Z
  cpu_seconds += judges_usage.cpu_seconds;
  if (std::exchange(last_cpu_seconds_, cpu_seconds) != cpu_seconds) return false;
  return all_threads_asleep(judge) &&
         std::all_of(processes.begin(), processes.end(),
                     [](const ProcessUsage& process) { return all_threads_asleep(process.pid); });
}

std::string Watch::maps_of(int pid) const {
  // Root in a container may read another user's maps only as that user.
  setfsgid(user_.value_or(getegid()));
  setfsuid(user_.value_or(geteuid()));
  std::string maps;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/maps"), maps, '\0');
  setfsuid(geteuid());
  setfsgid(getegid());
  return maps;
}

}  // namespace gpulab::sandbox
