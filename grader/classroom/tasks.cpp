#include "classroom/tasks.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "support/descriptor.h"
#include "support/parallel.h"
#include "support/process.h"

namespace gpulab::classroom {
namespace {

void run_task(const Task& task, std::size_t cores) {
  const Descriptor nothing = open_file("/dev/null", O_RDWR);
  const Descriptor log = open_file(task.log(), O_WRONLY | O_CREAT | O_TRUNC);
  const Exit exit = Process({.arguments = task.command,
                             .environment = {"GPULAB_JOBS=" + std::to_string(cores)},
                             .descriptors = {{nothing.get(), STDIN_FILENO},
                                             {nothing.get(), STDOUT_FILENO},
                                             {log.get(), STDERR_FILENO}}})
                        .wait();
  if (exit.signal != 0) write_all(log.get(), "the grader was ended by " + exit.describe() + "\n");
}

}  // namespace

void LocalRunner::run(const std::vector<Task>& tasks, const OnProgress& on_progress) {
  std::mutex mutex;
  std::size_t ended = 0;
  const auto run_one = [&](std::size_t i) {
    run_task(tasks[i], std::max<std::size_t>(1, cores_ / tasks.size()));
    const std::lock_guard lock(mutex);
    on_progress(++ended);
  };
  parallel_for(tasks.size(), run_one, cores_);
}

}  // namespace gpulab::classroom
