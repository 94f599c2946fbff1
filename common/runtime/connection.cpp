// Finds the device, tells it of the process, and gives each call its turn.
#include "common/runtime/connection.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <utility>

#include "common/runtime/channel.h"
#include "common/runtime/host_arrays.h"

namespace gpulab::runtime {
namespace {

constexpr int kInitializationError = 3;

// Plain data, because CUDA calls come from constructors and destructors in any order.
struct Connection {
  sockaddr_un listener{};  // where to connect at the first call, unless a socket was inherited
  bool is_forked = false;
  bool is_forked_too_late = false;  // after a call
  Word libraries_loaded = 0;        // as the device has been told
  std::atomic<Word> threads = 0;
  Word last_return = 0;
} connection;

// They are never freed, as they may be sent from the handler of a signal that came from the heap.
struct Registration {
  const char* name;
  wire::Arguments arguments;
  Registration* next;
};
Registration* registrations = nullptr;
Registration** registrations_end = &registrations;
Registration** first_unsent = &registrations;

std::atomic<bool> is_prepared = false;
std::atomic<bool> is_exiting = false;
pthread_once_t prepare_once = PTHREAD_ONCE_INIT;
pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
thread_local Word thread_number = 0;
thread_local bool calling = false;

// As on a real GPU, a child has a device only if its parent had made no call yet.
void after_fork() {
  connection.is_forked = true;
  pthread_mutex_init(&turn, nullptr);
  if (channel.socket < 0) return;
  syscall(SYS_close, std::exchange(channel.socket, -1));
  connection.is_forked_too_late = true;
  connection.libraries_loaded = 0;
}

void prepare() {
  const char* place = std::getenv(wire::kDescriptorVariable);
  if (place != nullptr && *place == wire::kListenerMark) {
    connection.listener.sun_family = AF_UNIX;
    std::strncpy(&connection.listener.sun_path[1], place + 1, sizeof sockaddr_un::sun_path - 2);
  } else {
    channel.socket = place != nullptr ? static_cast<int>(std::strtol(place, nullptr, 10)) : -1;
    if (fcntl(channel.socket, F_SETFD, FD_CLOEXEC) != 0) {
      give_up(
          "this program was built for gpulab's simulator: start it with `gpulab exec -- PROGRAM`, "
          "or clean and build again without gpulab\n");
    }
  }
  pthread_atfork(nullptr, nullptr, after_fork);
  catch_signals();
  is_prepared = true;
}

// A call of the runtime's own, made during a thread's turn.
void tell(const char* name, const wire::Arguments& arguments) {
  wire::Request request{.arguments = arguments};
  exchange(request, name);
}

// They have waited for the thread's next call, as the device's state has not changed since.
void tell_of_clock_readings() {
  for (const wire::Stack& stack : take_clock_readings()) {
    wire::Request request{.stack = stack, .thread = thread_number};
    exchange(request, "__cudaRegisterClockReading");
  }
}

// The device reads a file's debug information to turn addresses in it into lines.
int tell_of_code(dl_phdr_info* file, std::size_t /*size*/, void* loads) {
  *static_cast<Word*>(loads) = file->dlpi_adds;
  if (file->dlpi_adds == connection.libraries_loaded) return 1;
  static std::array<char, PATH_MAX> path;
  if (realpath(path_of(file->dlpi_name), path.data()) == nullptr) return 0;
  for (int i = 0; i < file->dlpi_phnum; ++i) {
    const auto& segment = file->dlpi_phdr[i];
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    tell("gpulabCode", {file->dlpi_addr + segment.p_vaddr, segment.p_memsz, file->dlpi_addr,
                        word(path.data()), std::strlen(path.data())});
  }
  return 0;
}

// Only a process's parent could learn its status otherwise. Another thread may be in a call that
// never ends, so this does not wait long for its turn.
void tell_of_exit(int status, void* /*data*/) {
  is_exiting = true;
  const timespec deadline{.tv_sec = std::time(nullptr) + 2};
  if (pthread_mutex_timedlock(&turn, &deadline) != 0) return;
  if (channel.socket >= 0) {
    tell_of_clock_readings();
    tell("gpulabExit", {static_cast<Word>(status)});
  }
  pthread_mutex_unlock(&turn);
}

void connect_to_listener() {
  channel.socket = static_cast<int>(syscall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  while (syscall(SYS_connect, channel.socket, &connection.listener, sizeof(sockaddr_un)) != 0) {
    if (errno != EINTR) give_up("the `gpulab exec` that started this program has ended\n");
  }
  if (connection.is_forked_too_late) {
    tell("gpulabForkedTooLate", {});
  } else {
    on_exit(tell_of_exit, nullptr);
  }
}

// Connects, and brings the device up to date. False if this process can have no device.
bool reach_device(std::string_view name) {
  // Such a child only has its own calls refused. What it inherited is unknown to its device.
  if (connection.is_forked_too_late && (is_exiting || !name.starts_with("cu"))) return false;
  if (is_whole_program()) {
    if (channel.socket < 0) connect_to_listener();
    Word loads = 0;
    dl_iterate_phdr(tell_of_code, &loads);
    connection.libraries_loaded = loads;
  }
  if (channel.socket < 0) return false;
  for (; *first_unsent != nullptr; first_unsent = &(*first_unsent)->next) {
    tell((*first_unsent)->name, (*first_unsent)->arguments);
  }
  tell_of_clock_readings();
  return true;
}

// For the calls that get no answer. They wait for the process's first real call, so that it can
// still fork and leave CUDA to its children.
void register_with_device(const char* name, const wire::Arguments& arguments) {
  pthread_mutex_lock(&turn);
  if (channel.socket >= 0) {
    tell(name, arguments);
  } else {
    *registrations_end = new Registration{name, arguments, nullptr};
    registrations_end = &(*registrations_end)->next;
  }
  pthread_mutex_unlock(&turn);
}

}  // namespace

int call(const char* name, const wire::Arguments& arguments, const wire::Stack* stack) {
  const int saved_errno = errno;
  pthread_once(&prepare_once, prepare);
  if (std::string_view(name).starts_with(wire::kUnanswered)) {
    register_with_device(name, arguments);
    return 0;
  }

  const Word entered = now_in_nanoseconds();
  wire::Request request{.arguments = arguments,
                        .stack = stack != nullptr ? *stack : current_stack(),
                        .host_arrays = host_arrays_of(name, arguments)};
  pthread_mutex_lock(&turn);
  calling = true;
  if (thread_number == 0) thread_number = ++connection.threads;
  request.thread = thread_number;
  if (connection.last_return != 0) {
    request.host_nanoseconds = entered - std::min(entered, connection.last_return);
  }
  int result = reach_device(name) ? exchange(request, name) : kInitializationError;
  while (result == wire::kBlocked) {
    await_callback_thread(turn);
    request.host_nanoseconds = 0;
    result = exchange(request, name);
  }
  if (channel.mishap != nullptr) {
    request.arguments = {channel.mishap_address};
    exchange(request, channel.mishap);
  }
  connection.last_return = now_in_nanoseconds();
  calling = false;
  pthread_mutex_unlock(&turn);
  errno = saved_errno;
  return result;
}

void unregister_module(Word module) {
  if (is_whole_program() && !is_exiting) {
    register_with_device("__cudaRegisterUnloading", {module});
  }
}

bool uses_cuda() { return is_prepared.load(std::memory_order_relaxed); }

bool has_several_callers() { return connection.threads > 1; }

bool is_whole_program() { return connection.listener.sun_family == AF_UNIX; }

bool can_make_call() { return !calling && (channel.socket >= 0 || !connection.is_forked); }

const char* path_of(const char* loaded_name) {
  return *loaded_name != '\0' ? loaded_name : "/proc/self/exe";
}

// See simulator_only.h.
extern "C" void built_by_gpulab_exec_so_clean_and_build_again() {}

}  // namespace gpulab::runtime
