// Using the cores that this process really has.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>

namespace gpulab {

// The cores that the affinity mask and any cgroup quota allow; at least 1. $GPULAB_JOBS overrides.
int usable_cores();

// The tightest CPU quota, in cores, on the cgroup `group` under `root` or on a group above it.
std::optional<double> cgroup_quota(const std::filesystem::path& root,
                                   const std::filesystem::path& group);

// Calls body(0) ... body(count - 1) on up to `threads` threads, the caller's among them. After an
// exception no further index starts, and the one from the lowest index is rethrown.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body,
                  int threads = usable_cores());

}  // namespace gpulab
