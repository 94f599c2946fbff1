// Grading, as commands that each write one result file, and running them on this machine.
//
// A process for each submission keeps memory flat and a crash contained, lets a cluster do the same
// work, and is itself the command that replays a grade.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace gpulab::classroom {

struct Task {
  std::vector<std::string> command;
  std::filesystem::path result;  // the command writes it whole or not at all

  // Where the command's standard error goes.
  std::filesystem::path log() const { return result.string() + ".log"; }
};

// Told how many of the tasks have ended. Never called from two threads at once.
using OnProgress = std::function<void(std::size_t ended)>;

class Runner {
 public:
  virtual ~Runner() = default;

  // Waits for tasks that an interrupted run left going.
  virtual void wait_for_earlier_run() {}

  // Returns when every task has ended, with or without a result.
  virtual void run(const std::vector<Task>& tasks, const OnProgress& on_progress) = 0;
};

class LocalRunner : public Runner {
 public:
  explicit LocalRunner(int cores) : cores_(cores) {}

  void run(const std::vector<Task>& tasks, const OnProgress& on_progress) override;

 private:
  int cores_;
};

}  // namespace gpulab::classroom
