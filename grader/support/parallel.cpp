#include "support/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "support/process.h"

namespace gpulab {
namespace {

std::optional<double> quota_of_one_group(const std::filesystem::path& folder) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

std::optional<double> own_quota() {
  std::ifstream groups("/proc/self/cgroup");
  std::optional<double> quota;
  // Each line is "number:controllers:/group"; version 2 lists no controllers.
  for (std::string number, controllers, group; !quota && std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    quota = cgroup_quota("/sys/fs/cgroup/" + controllers, group);
  }
  return quota;
}

}  // namespace

std::optional<double> cgroup_quota(const std::filesystem::path& root,
                                   const std::filesystem::path& group) {
  std::filesystem::path folder = root;
  std::optional<double> tightest = quota_of_one_group(folder);
  for (const auto& step : group.relative_path()) {
    const std::optional<double> quota = quota_of_one_group(folder /= step);
    if (quota && (!tightest || *quota < *tightest)) tightest = quota;
  }
  return tightest;
}

int usable_cores() {
  const long chosen = std::strtol(environment_variable("GPULAB_JOBS").c_str(), nullptr, 10);
  if (chosen > 0) return static_cast<int>(std::min<long>(chosen, CPU_SETSIZE));

  cpu_set_t allowed;
  int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                  ? CPU_COUNT(&allowed)
                  : static_cast<int>(std::thread::hardware_concurrency());
  static const std::optional<double> quota = own_quota();
  if (quota) cores = std::min(cores, static_cast<int>(std::ceil(*quota)));
  return std::max(cores, 1);
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body, int threads) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr error;
  std::size_t error_index = count;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        body(index);
      } catch (...) {
        next = count;
        const std::lock_guard lock(mutex);
        if (index < error_index) error = std::current_exception();
        error_index = std::min(index, error_index);
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    const std::size_t wanted = std::min<std::size_t>(count, std::max(threads, 1));
    for (std::size_t i = 1; i < wanted; ++i) helpers.emplace_back(work);
    work();
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace gpulab
