// Threads that wait to help with a launch. Starting one takes as long as a small launch does.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace gpulab::sim {

class Crew {
 public:
  static constexpr std::size_t kMostThreads = 31;

  static Crew& of_this_thread();

  // As many as the system will give.
  void hire(std::size_t threads);
  // Has up to `count` threads call job(1), job(2) and so on. It must not throw.
  void start(std::size_t count, std::function<void(std::size_t)> job);
  // Calls off the jobs that have not begun, and waits for the others.
  void finish(const std::function<void()>& while_waiting);

 private:
  void serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::condition_variable is_idle_;
  std::function<void(std::size_t)> job_;
  std::size_t unbegun_ = 0;
  std::size_t running_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace gpulab::sim
