#include "sim/engine/crew.h"

#include <algorithm>
#include <chrono>
#include <system_error>

namespace gpulab::sim {

Crew& Crew::of_this_thread() {
  static thread_local Crew crew;
  return crew;
}

void Crew::hire(std::size_t threads) {
  try {
    while (threads_.size() < std::min(threads, kMostThreads)) {
      threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer will do
  }
}

void Crew::start(std::size_t count, std::function<void(std::size_t)> job) {
  hire(count);
  {
    const std::scoped_lock lock(mutex_);
    job_ = std::move(job);
    unbegun_ = count;
  }
  has_work_.notify_all();
}

void Crew::finish(const std::function<void()>& while_waiting) {
  using namespace std::chrono_literals;
  std::unique_lock lock(mutex_);
  unbegun_ = 0;
  while (!is_idle_.wait_for(lock, 20ms, [&] { return running_ == 0; })) while_waiting();
}

void Crew::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [&] { return unbegun_ > 0; })) {
    const std::size_t number = unbegun_--;
    ++running_;
    lock.unlock();
    job_(number);
    lock.lock();
    if (--running_ == 0) is_idle_.notify_one();
  }
}

}  // namespace gpulab::sim
