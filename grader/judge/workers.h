// Runs tasks in forked copies of this process, so that each has GoogleTest, the GPU driver and its
// memory to itself, and a crash of ours takes nothing else with it.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "judge/pack.h"

namespace gpulab::judge {

struct Finished {
  std::string bytes;    // what the task returned
  std::string failure;  // or what it threw, or how it crashed
};

struct Tasks {
  std::size_t count = 0;
  std::function<std::string(std::size_t)> run;          // in a worker
  std::function<void(std::size_t, Finished)> finished;  // here, in any order
  // Asked again whenever a task finishes. A task that is not wanted is skipped, or stopped.
  std::function<bool(std::size_t)> is_wanted = [](std::size_t) { return true; };
  // Likewise. Later tasks start before one that is not ready, and it may never start.
  std::function<bool(std::size_t)> is_ready = [](std::size_t) { return true; };
};

// Starts the tasks in order, `jobs` at a time.
void run_in_workers(const Tasks& tasks, int jobs);

// Throws Failure with the words of whatever went wrong in the worker.
template <typename T>
T value_of(const Finished& finished) {
  if (!finished.failure.empty()) throw Failure(finished.failure);
  return unpack<T>(finished.bytes);
}

// Calls take(task(0)), take(task(1)), ... with each task in a worker.
template <typename Task, typename Take>
void run_in_order(std::size_t count, const Task& task, const Take& take, int jobs) {
  std::vector<std::optional<Finished>> waiting(count);
  std::size_t next = 0;
  const auto finished = [&](std::size_t index, Finished one) {
    waiting[index] = std::move(one);
    for (; next < count; ++next) {
      const std::optional<Finished> ready = std::exchange(waiting[next], std::nullopt);
      if (!ready) break;
      take(value_of<decltype(task(index))>(*ready));
    }
  };
  run_in_workers({count, [&](std::size_t index) { return pack(task(index)); }, finished}, jobs);
}

template <typename Task>
auto in_worker(const Task& task) {
  decltype(task()) value{};
  run_in_order(
      1, [&](std::size_t) { return task(); }, [&](auto one) { value = std::move(one); }, 1);
  return value;
}

}  // namespace gpulab::judge
