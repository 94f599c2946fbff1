#include "judge/workers.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <list>
#include <ranges>

#include "support/descriptor.h"
#include "support/process.h"

namespace gpulab::judge {
namespace {

// The last byte that a worker sends. Without one, it died on the way.
constexpr char kReturned = 'r';
constexpr char kThrew = 't';

[[noreturn]] void work(const std::function<std::string()>& task, int pipe, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  try {
    std::string message;
    try {
      message = task() + kReturned;
    } catch (const std::bad_alloc&) {
      message = std::string("gpulab ran out of memory") + kThrew;
    } catch (const std::exception& error) {
      message = std::string(error.what()) + kThrew;
    }
    write_all(pipe, message);
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

class Worker {
 public:
  Worker(std::size_t index, const std::function<std::string()>& task) : index_(index) {
    auto [from_worker, to_parent] = make_pipe();
    const pid_t parent = getpid();
    std::fflush(nullptr);  // or the copy could print the same text again
    pid_ = fork();
    if (pid_ < 0) throw system_failure("cannot start a worker");
    if (pid_ == 0) work(task, to_parent.get(), parent);
    pipe_ = std::move(from_worker);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  ~Worker() {
    if (pid_ == 0) return;
    kill(pid_, SIGKILL);
    reap();
  }

  std::size_t index() const { return index_; }
  int pipe() const { return pipe_.get(); }

  // Once the pipe is readable: a worker writes only when it is done.
  Finished finish() {
    std::string bytes = read_all(pipe_.get());
    const Exit exit = reap();
    if (!exit.ok() || bytes.empty()) {
      return {.failure = "one of gpulab's own processes ended with " + exit.describe()};
    }
    const bool returned = bytes.back() == kReturned;
    bytes.pop_back();
    if (returned) return {.bytes = std::move(bytes)};
    return {.failure = bytes.empty() ? "an unexplained error" : std::move(bytes)};
  }

 private:
  Exit reap() {
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
    pid_ = 0;
    if (WIFSIGNALED(status)) return {.signal = WTERMSIG(status)};
    return {.code = WEXITSTATUS(status)};
  }

  std::size_t index_;
  pid_t pid_ = 0;
  Descriptor pipe_;
};

std::list<Worker>::iterator wait_for_one(std::list<Worker>& workers) {
  std::vector<pollfd> pipes;
  pipes.reserve(workers.size());
  for (const Worker& worker : workers) pipes.push_back({.fd = worker.pipe(), .events = POLLIN});
  while (poll(pipes.data(), pipes.size(), -1) < 0) {
    if (errno != EINTR) throw system_failure("cannot wait for a worker");
  }
  auto worker = workers.begin();
  for (std::size_t i = 0; pipes[i].revents == 0; ++i) ++worker;
  return worker;
}

}  // namespace

void run_in_workers(const Tasks& tasks, int jobs) {
  std::list<Worker> workers;
  std::list<std::size_t> unstarted(std::from_range, std::views::iota(0UZ, tasks.count));
  for (;;) {
    workers.remove_if([&](const Worker& worker) { return !tasks.is_wanted(worker.index()); });
    while (std::ssize(workers) < std::max(jobs, 1)) {
      const auto next = std::ranges::find_if(unstarted, tasks.is_ready);
      if (next == unstarted.end()) break;
      if (tasks.is_wanted(*next)) workers.emplace_back(*next, [&] { return tasks.run(*next); });
      unstarted.erase(next);
    }
    if (workers.empty()) return;
    const auto worker = wait_for_one(workers);
    const std::size_t index = worker->index();
    Finished finished = worker->finish();
    workers.erase(worker);
    tasks.finished(index, std::move(finished));
  }
}

}  // namespace gpulab::judge
