#include "sandbox/syscall_filter.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "support/errors.h"
#include "support/text.h"

namespace gpulab::sandbox {
namespace {

// Calls that act only on the caller and on descriptors that it holds. Each list has the names of
// every architecture.
constexpr std::string_view kHarmlessCalls =
    "read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2 "
    "sendto recvfrom sendmsg recvmsg shutdown getsockopt getsockname fsync fdatasync ftruncate "
    "poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 "
    "stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink "
    "readlinkat getdents64 getcwd chdir fchdir umask fadvise64 "
    "brk mmap munmap mprotect mremap madvise msync mincore mlock munlock membarrier "
    "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_sigpending "
    "sigaltstack restart_syscall pause alarm setitimer nanosleep clock_nanosleep "
    "clock_gettime clock_getres gettimeofday time times getrusage getrlimit sysinfo uname "
    "futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity getcpu "
    "sched_getparam sched_getscheduler sched_get_priority_max sched_get_priority_min getpriority "
    "getpid getppid gettid getpgrp getuid geteuid getgid getegid getgroups getrandom "
    "execve execveat wait4 waitid exit exit_group";

// Allowed here, then narrowed by their arguments in the second filter.
constexpr std::string_view kNarrowedCalls =
    "open openat clone kill tgkill fcntl ioctl prctl prlimit64 sched_setaffinity";

constexpr std::string_view kCompilerCalls =
    "fork vfork creat unlink unlinkat rename renameat renameat2 mkdir mkdirat rmdir fallocate "
    "copy_file_range sendfile";

// The driver listens on a local socket, and places memory on NUMA nodes.
constexpr std::string_view kDriverCalls =
    "socket socketpair bind listen setsockopt get_mempolicy set_mempolicy mbind memfd_create "
    "timerfd_create timerfd_settime mkdir mkdirat unlink unlinkat";

// Landlock does not guard these. Linkers call them and lose nothing if they are ignored.
constexpr std::string_view kIgnoredCalls = "chmod fchmod fchmodat";

// Likewise for build tools: make resets its ids for each child, and CMake touches files.
constexpr std::string_view kIgnoredBuildCalls = "setresuid setresgid utimensat";

constexpr std::uint32_t kRefuse = SCMP_ACT_ERRNO(EPERM);

scmp_arg_cmp masked(unsigned index, std::uint64_t mask, std::uint64_t value) {
  return {index, SCMP_CMP_MASKED_EQ, mask, value};
}

// The kernel ignores the upper half of an int argument, so a rule must too.
scmp_arg_cmp int_is(unsigned index, std::uint32_t value) {
  return masked(index, 0xFFFF'FFFF, value);
}

scmp_arg_cmp is_not(unsigned index, std::uint64_t value) { return {index, SCMP_CMP_NE, value, 0}; }

class Filter {
 public:
  explicit Filter(std::uint32_t otherwise) : context_(seccomp_init(otherwise), seccomp_release) {
    if (!context_) throw Failure("cannot start libseccomp");
  }

  // `names` are separated by spaces.
  void on(std::string_view names, std::uint32_t action,
          std::initializer_list<scmp_arg_cmp> conditions = {}) {
    for (const std::string_view name : split(names, ' ')) {
      const int number = seccomp_syscall_resolve_name(std::string(name).c_str());
      if (number < 0) continue;  // not on this architecture
      check(seccomp_rule_add_array(context_.get(), action, number, conditions.size(),
                                   conditions.begin()));
    }
  }

  void load() { check(seccomp_load(context_.get())); }

 private:
  static void check(int result) {
    if (result < 0) throw system_failure("cannot apply a seccomp filter", -result);
  }

  std::unique_ptr<void, decltype(&seccomp_release)> context_;
};

void refuse_opening_with(Filter& filter, int mask, int flags) {
  filter.on("open", SCMP_ACT_ERRNO(EACCES), {masked(1, mask, flags)});
  filter.on("openat", SCMP_ACT_ERRNO(EACCES), {masked(2, mask, flags)});
}

void refuse_reaching_other_processes(Filter& filter) {
  filter.on("kill tgkill", kRefuse, {is_not(0, getpid())});
  filter.on("prlimit64 sched_setaffinity", kRefuse, {is_not(0, 0)});
  // These aim SIGIO at any process, or type into a terminal.
  for (const int request : {F_SETOWN, F_SETOWN_EX, F_SETSIG, F_SETLEASE}) {
    filter.on("fcntl", kRefuse, {int_is(1, request)});
  }
  for (const int request : {FIOSETOWN, SIOCSPGRP, TIOCSTI, TIOCLINUX}) {
    filter.on("ioctl", kRefuse, {int_is(1, request)});
  }
}

// SIGKILL must mean that something outside did it, since that is not charged to the student.
void refuse_hiding_from_the_supervisor(Filter& filter) {
  filter.on("kill", kRefuse, {int_is(1, SIGKILL)});
  filter.on("tgkill", kRefuse, {int_is(2, SIGKILL)});
  for (const int limit : {RLIMIT_CPU, RLIMIT_RTTIME}) {
    filter.on("prlimit64", kRefuse, {int_is(1, limit), is_not(2, 0)});
  }
  for (const int option : {PR_SET_PDEATHSIG, PR_SET_DUMPABLE}) {
    filter.on("prctl", kRefuse, {int_is(0, option)});
  }
  for (const int flag : {CLONE_NEWUSER, CLONE_PARENT}) {
    filter.on("clone", kRefuse, {masked(0, flag, flag)});
  }
}

void refuse_unguarded_writes(Filter& filter, const Plan::Settings& settings) {
  refuse_opening_with(filter, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC);  // before Landlock 3
  constexpr int kFileSystemIoctls = 'f' << 8;
  filter.on("ioctl", SCMP_ACT_ERRNO(ENOTTY), {masked(1, 0xFF00, kFileSystemIoctls)});
  if (settings.may_start_programs) return;
  refuse_opening_with(filter, O_TMPFILE, O_TMPFILE);
  // NVIDIA's driver does not start under the rules below, so `grade` needs Landlock on a GPU.
  if (settings.layers.landlock || settings.gpu) return;
  // A filter cannot tell the scratch folder from /tmp, so nothing may be made anywhere.
  refuse_opening_with(filter, O_CREAT, O_CREAT);
  for (const int mode : {O_WRONLY, O_RDWR}) refuse_opening_with(filter, mode, mode);
}

void narrow_by_arguments(const Plan::Settings& settings) {
  Filter filter(SCMP_ACT_ALLOW);
  refuse_reaching_other_processes(filter);
  refuse_hiding_from_the_supervisor(filter);
  refuse_unguarded_writes(filter, settings);
  if (!settings.may_start_programs) filter.on("clone", kRefuse, {masked(0, CLONE_THREAD, 0)});
  filter.on("socket socketpair", kRefuse, {is_not(0, AF_UNIX)});
  // A datagram socket can send to any address with no connect.
  constexpr int kTypeBits = 0xF;
  for (const int type : {SOCK_DGRAM, SOCK_RAW}) {
    filter.on("socket socketpair", kRefuse, {masked(1, kTypeBits, type)});
  }
  filter.load();
}

void allow_known_calls(const Plan::Settings& settings) {
  // ENOSYS makes the C library fall back on an older call, as from clone3 to clone.
  Filter filter(SCMP_ACT_ERRNO(ENOSYS));
  filter.on(kHarmlessCalls, SCMP_ACT_ALLOW);
  filter.on(kNarrowedCalls, SCMP_ACT_ALLOW);
  filter.on(kIgnoredCalls, SCMP_ACT_ERRNO(0));
  filter.on("connect", SCMP_ACT_ERRNO(ENOENT));  // as when the driver finds no MPS daemon
  if (settings.may_start_programs) {
    filter.on(kCompilerCalls, SCMP_ACT_ALLOW);
    filter.on(kIgnoredBuildCalls, SCMP_ACT_ERRNO(0));
  }
  if (settings.gpu) filter.on(kDriverCalls, SCMP_ACT_ALLOW);
  filter.load();
}

}  // namespace

bool kernel_has_seccomp() {
  // A kernel that takes filters gets as far as reading this one.
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, nullptr) != 0 && errno == EFAULT;
}

void filter_system_calls(const Plan::Settings& settings) {
  narrow_by_arguments(settings);
  allow_known_calls(settings);
}

}  // namespace gpulab::sandbox
