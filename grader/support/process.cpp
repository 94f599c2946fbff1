#include "support/process.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "support/descriptor.h"
#include "support/errors.h"
#include "support/text.h"

namespace gpulab {
namespace {

std::vector<std::string> environment_for(const Command& command) {
  std::vector<std::string> settings;
  for (char** at = environ; command.inherit_environment && *at != nullptr; ++at) {
    settings.emplace_back(*at);
  }
  for (const std::string& setting : command.environment) {
    const std::string prefix = setting.substr(0, setting.find('=') + 1);
    std::erase_if(settings, [&](const std::string& held) { return held.starts_with(prefix); });
    settings.push_back(setting);
  }
  return settings;
}

// Everything that the child needs, made beforehand: it may not allocate while it shares our memory.
class SpawnPlan {
 public:
  explicit SpawnPlan(const Command& command)
      : command_(command),
        settings_(environment_for(command)),
        arguments_(as_c_array(command.arguments)),
        environment_(as_c_array(settings_)) {
    const std::string& name = command.arguments.at(0);
    std::optional<std::filesystem::path> found = name;
    if (name.find('/') == std::string::npos) found = find_on_path(name);
    if (!found) throw Failure("cannot run " + name + ": it is not on the PATH");
    program_ = std::filesystem::absolute(*found);

    // Copies above every target, so that placing one descriptor cannot overwrite another.
    int highest = STDERR_FILENO;
    for (const Passed& passed : command.descriptors) highest = std::max(highest, passed.theirs);
    for (const Passed& passed : command.descriptors) {
      copies_.emplace_back(fcntl(passed.ours, F_DUPFD_CLOEXEC, highest + 1));
      if (!copies_.back()) throw system_failure("cannot pass a descriptor to " + name);
    }
  }

  // Returns only if it fails.
  void become_child() const {
    for (std::size_t i = 0; i < copies_.size(); ++i) {
      if (dup2(copies_[i].get(), command_.descriptors[i].theirs) < 0) return;
    }
    if (!command_.folder.empty() && chdir(command_.folder.c_str()) != 0) return;
    std::signal(SIGPIPE, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    execve(program_.c_str(), arguments_.data(), environment_.data());
  }

 private:
  const Command& command_;
  std::vector<std::string> settings_;
  std::vector<char*> arguments_;
  std::vector<char*> environment_;
  std::filesystem::path program_;
  std::vector<Descriptor> copies_;
};

// fork would copy the page tables of a whole simulated GPU, and posix_spawn cannot change folder
// on the C libraries that clusters still run. `error` is set if the program could not start.
[[gnu::noinline]] pid_t spawn_sharing_memory(const SpawnPlan& plan, volatile int& error) {
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid == 0) {
    plan.become_child();
    error = errno;
    _exit(127);
  }
  if (pid < 0) error = errno;
  return pid;
}

double to_seconds(timeval time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6;
}

}  // namespace

std::vector<char*> as_c_array(const std::vector<std::string>& words) {
  std::vector<char*> array;
  array.reserve(words.size() + 1);
  for (const std::string& word : words) array.push_back(const_cast<char*>(word.c_str()));
  array.push_back(nullptr);
  return array;
}

Exit Exit::from_wait_status(int status, const rusage& usage) {
  return {.code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          .cpu_seconds = to_seconds(usage.ru_utime) + to_seconds(usage.ru_stime)};
}

std::string Exit::describe() const {
  if (signal == 0) return "exit status " + std::to_string(code);
  return "signal " + std::to_string(signal) + " (" + strsignal(signal) + ")";
}

Process::Process(const Command& command) {
  const SpawnPlan plan(command);
  volatile int error = 0;
  pid_ = spawn_sharing_memory(plan, error);
  if (error == 0) return;
  if (pid_ > 0) wait();
  throw system_failure("cannot run " + command.arguments.front(), error);
}

Process::Process(Process&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)), exit_(other.exit_) {}

Process::~Process() {
  if (pid_ <= 0 || exit_) return;
  send_signal(SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Process::send_signal(int signal) const {
  if (pid_ > 0 && !exit_) kill(pid_, signal);
}

std::optional<Exit> Process::try_wait() { return reap(WNOHANG); }

Exit Process::wait() {
  while (true) {
    if (const std::optional<Exit> exit = reap(0)) return *exit;
  }
}

std::optional<Exit> Process::reap(int options) {
  if (exit_) return exit_;
  int status = 0;
  rusage usage{};
  const pid_t ended = wait4(pid_, &status, options, &usage);
  if (ended < 0 && errno != EINTR) throw system_failure("cannot wait for a child process");
  if (ended <= 0) return std::nullopt;
  exit_ = Exit::from_wait_status(status, usage);
  return exit_;
}

Captured run_command(Command command) {
  const Descriptor in = open_file("/dev/null", O_RDONLY);
  const Descriptor out = memory_file();
  const Descriptor err = memory_file();
  // These go first, so that the caller's own descriptors replace them.
  command.descriptors.insert(command.descriptors.begin(),
                             {{in.get(), 0}, {out.get(), 1}, {err.get(), 2}});
  const Exit exit = Process(command).wait();
  return {exit, read_from_start(out.get()), read_from_start(err.get())};
}

std::optional<std::filesystem::path> find_on_path(const std::string& name) {
  const std::string path = environment_variable("PATH");
  for (const std::string_view folder : split(path, ':')) {
    std::filesystem::path candidate = std::filesystem::path(folder) / name;
    if (!folder.empty() && access(candidate.c_str(), X_OK) == 0 && is_regular_file(candidate)) {
      return candidate;
    }
  }
  return std::nullopt;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace gpulab
