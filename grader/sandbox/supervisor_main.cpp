// gpulab-confine: starts one confined program, holds it to its limits, and ends all that it
// started.
//
// It is a program of its own so that no copy of the judge's memory is ever near a student's code.
// Its standard streams are the program's, and its arguments are the descriptors of the Plan and of
// the pipe for each Status.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>

#include "sandbox/enter.h"
#include "sandbox/identity.h"
#include "sandbox/watch.h"
#include "support/errors.h"

namespace gpulab::sandbox {
namespace {

void send_status(int pipe, const Status& status) {
  write_all(pipe, {reinterpret_cast<const char*>(&status), sizeof status});
}

// Whatever started the judge may have left descriptors open.
void close_inherited_descriptors(const Plan& plan, int status_pipe) {
  std::vector<int> open;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    open.push_back(std::stoi(entry.path().filename()));
  }
  for (const int descriptor : open) {
    const bool is_wanted = descriptor <= STDERR_FILENO || descriptor == status_pipe ||
                           std::count(plan.descriptors.begin(), plan.descriptors.end(), descriptor);
    if (!is_wanted) close(descriptor);
  }
  fcntl(status_pipe, F_SETFD, FD_CLOEXEC);
}

class Supervisor {
 public:
  explicit Supervisor(const Plan& plan)
      : plan_(plan),
        user_(plan.settings.layers.other_user ? spare_user() : std::nullopt),
        watch_(plan, user_) {
    if (plan.settings.layers.other_user && !user_) throw Failure("cannot change user");
    if (user_) hand_over(plan.scratch, *user_);
    if (plan.settings.layers.landlock) ruleset_.emplace(plan);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    setpgid(0, 0);  // outlives a Ctrl-C, to clear up
    std::signal(SIGCHLD, SIG_DFL);
    std::signal(SIGPIPE, SIG_IGN);
    sigemptyset(&awaited_);
    for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) sigaddset(&awaited_, signal);
    sigprocmask(SIG_BLOCK, &awaited_, nullptr);
  }

  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  ~Supervisor() {
    end_everything();
    if (judge_has_gone()) remove_tree(plan_.scratch);
  }

  const Status& start() {
    auto [complaint, complain] = make_pipe();
    status_.pid = fork();
    if (status_.pid < 0) throw system_failure("cannot start a process");
    if (status_.pid == 0) {
      try {
        enter_sandbox(plan_, ruleset_, user_);
      } catch (const std::exception& error) {
        write_all(complain.get(), error.what());
      }
      _exit(1);
    }
    pinned_ = Descriptor(open(("/proc/" + std::to_string(status_.pid)).c_str(), O_PATH));
    complain.close();
    for (const int descriptor : plan_.descriptors) close(descriptor);
    const std::string reason = read_all(complaint.get());
    if (!reason.empty()) throw Failure(reason);
    return status_;
  }

  const Status& supervise() {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::milliseconds kInterval(kMillisecondsBetweenLooks);
    constexpr timespec kTimeout{0, kMillisecondsBetweenLooks * 1'000'000L};
    auto next_look = Clock::now() + kInterval;
    while (!ended_ && !status_.stopped && status_.exceeded == Limit::none) {
      const int signal = sigtimedwait(&awaited_, nullptr, &kTimeout);
      reap();
      status_.stopped = (signal > 0 && signal != SIGCHLD) || judge_has_gone();
      if (ended_ || Clock::now() < next_look) continue;
      status_.exceeded = watch_.look(descendants_.look(), ended_cpu_seconds_);
      next_look = Clock::now() + kInterval;
    }
    end_everything();
    if (status_.exceeded == Limit::none) status_.exceeded = watch_.look_at_files();
    status_.exit.cpu_seconds = ended_cpu_seconds_;
    return status_;
  }

 private:
  bool judge_has_gone() const { return getppid() != plan_.settings.judge; }

  // Collects the children that have ended, and returns whether any remain.
  bool reap() {
    int wait_status = 0;
    rusage usage{};
    pid_t pid = 0;
    while ((pid = wait4(-1, &wait_status, WNOHANG | __WALL, &usage)) > 0) {
      const Exit exit = Exit::from_wait_status(wait_status, usage);
      ended_cpu_seconds_ += exit.cpu_seconds;
      if (pid != status_.pid) continue;
      status_.exit = exit;
      ended_ = true;
    }
    return pid == 0;
  }

  // Orphans become our children, so having none means that nothing is left.
  void end_everything() {
    constexpr timespec kPause{0, 5'000'000};
    for (bool first = true; reap(); first = false) {
      if (!ended_) kill(-status_.pid, SIGKILL);
      if (!first) {
        for (const ProcessUsage& process : descendants_.look()) kill(process.pid, SIGKILL);
      }
      sigtimedwait(&awaited_, nullptr, &kPause);
    }
  }

  const Plan& plan_;
  std::optional<uid_t> user_;
  std::optional<Ruleset> ruleset_;
  Descriptor pinned_;  // keeps the program's Landlock rule for /proc/self
  Descendants descendants_;
  Watch watch_;
  sigset_t awaited_{};
  Status status_;
  bool ended_ = false;
  double ended_cpu_seconds_ = 0;
};

}  // namespace
}  // namespace gpulab::sandbox

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if the judge has gone
  using namespace gpulab::sandbox;
  if (argc != 3) return 2;
  const int status_pipe = std::stoi(argv[2]);
  try {
    const Plan plan = decode_plan(gpulab::read_from_start(std::stoi(argv[1])));
    close_inherited_descriptors(plan, status_pipe);
    Supervisor supervisor(plan);
    send_status(status_pipe, supervisor.start());
    send_status(status_pipe, supervisor.supervise());
    return 0;
  } catch (const std::exception& error) {
    const Status failed{.failed = true};
    const std::string message =
        std::string(reinterpret_cast<const char*>(&failed), sizeof failed) + error.what();
    return write(status_pipe, message.data(), message.size()) < 0 ? 2 : 1;
  }
}
