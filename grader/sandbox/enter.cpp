#include "sandbox/enter.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "sandbox/identity.h"
#include "sandbox/syscall_filter.h"
#include "support/errors.h"

namespace gpulab::sandbox {
namespace {

void lower_limit(decltype(RLIMIT_CPU) resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(value, limit.rlim_max);
  if (setrlimit(resource, &limit) != 0) throw system_failure("cannot set a resource limit");
}

// The supervisor enforces the stated limits, and can say which one was passed. These are the
// kernel's backstops for the moments between its looks.
void set_resource_limits(const Plan::Settings& settings) {
  const Limits& limits = settings.limits;
  lower_limit(RLIMIT_CORE, 0);
  lower_limit(RLIMIT_CPU, static_cast<rlim_t>(2 * limits.cpu_seconds) + 5);
  lower_limit(RLIMIT_FSIZE, std::max(limits.file_bytes, limits.output_bytes) + 1);
  lower_limit(RLIMIT_NOFILE, 1024);
  if (!settings.may_start_programs) lower_limit(RLIMIT_STACK, 8 << 20);  // the same everywhere
  // This one counts all of the user's tasks, so it leaves room for those that others will start.
  struct sysinfo machine{};
  sysinfo(&machine);
  lower_limit(RLIMIT_NPROC, machine.procs + limits.tasks + 4096);
  // If the machine runs out of memory, the kernel should end this and not the judge.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

void leave_terminal_and_signals() {
  setpgid(0, 0);
  const Descriptor terminal(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (terminal) ioctl(terminal.get(), TIOCNOTTY);
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

[[noreturn]] void run_program(const Plan& plan, const Descriptor& program) {
  const std::vector<char*> arguments = as_c_array(plan.arguments);
  const std::vector<char*> environment = as_c_array(plan.environment);
  // A process that the judge forked may hold a new program open for writing for a moment.
  constexpr int kAttempts = 200;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    execve(plan.program.c_str(), arguments.data(), environment.data());
    // The descriptor gets past folders that a separate user cannot enter.
    if (errno == EACCES) fexecve(program.get(), arguments.data(), environment.data());
    if (errno != ETXTBSY) break;
    usleep(10'000);
  }
  throw system_failure("cannot run " + plan.program);
}

}  // namespace

void enter_sandbox(const Plan& plan, std::optional<Ruleset>& ruleset, std::optional<uid_t> user) {
  const pid_t supervisor = getppid();
  const Descriptor program = open_file(plan.program, O_PATH);
  if (chdir(plan.scratch.c_str()) != 0) throw system_failure("cannot enter " + plan.scratch);
  umask(S_IRWXG | S_IRWXO);
  leave_terminal_and_signals();
  set_resource_limits(plan.settings);
  if (user) become(*user, plan.writable);
  drop_privileges();
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // a change of user would have cleared it
  if (getppid() != supervisor) throw Failure("the sandbox's supervisor has gone");
  if (ruleset) ruleset->enforce();
  if (plan.settings.layers.seccomp) filter_system_calls(plan.settings);
  run_program(plan, program);
}

}  // namespace gpulab::sandbox
