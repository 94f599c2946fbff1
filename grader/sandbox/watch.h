// Holds a running sandbox to its limits.
#pragma once

#include <sys/types.h>

#include <optional>

#include "sandbox/plan.h"
#include "sandbox/usage.h"

namespace gpulab::sandbox {

inline constexpr int kMillisecondsBetweenLooks = 25;

class Watch {
 public:
  Watch(const Plan& plan, std::optional<uid_t> user) : plan_(plan), user_(user) {}

  // Call once per interval. `ended_cpu_seconds` is the time of processes already waited for.
  Limit look(const std::vector<ProcessUsage>& processes, double ended_cpu_seconds);

  // The limits that still show once the processes have ended.
  Limit look_at_files() const;

 private:
  bool is_idle(const std::vector<ProcessUsage>& processes, double cpu_seconds);
  std::string maps_of(int pid) const;

  const Plan& plan_;
  std::optional<uid_t> user_;
  double last_cpu_seconds_ = 0;  // of the sandbox and the judge together
  double idle_seconds_ = 0;
};

}  // namespace gpulab::sandbox
