// System calls are made by number, since a program may have variables named `send` or `close`.
#include "common/runtime/connection.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <utility>

namespace gpulab::runtime {
namespace {

constexpr int kInitializationError = 3;
constexpr int kLostDeviceStatus = 2;
constexpr Word kUnknownSize = ~Word{0};

// Plain data, because CUDA calls come from constructors and destructors in any order.
struct Connection {
  int socket = -1;
  sockaddr_un listener{};  // where to connect at the first call, unless a socket was inherited
  bool is_forked = false;
  bool is_forked_too_late = false;  // after a call
  Word libraries_loaded = 0;        // as the device has been told
  Word threads = 0;
  Word last_return = 0;
  // What went wrong while following directives, to be reported once the call is done.
  const char* mishap = nullptr;
  Word mishap_address = 0;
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
thread_local std::array<Word, 2> noted_sizes;
std::array<char, 4096> scratch;

[[noreturn]] void give_up(const char* message) {
  if (ftrylockfile(stdout) == 0) std::fflush(stdout);
  std::fputs(message, stderr);
  _exit(kLostDeviceStatus);
}

Word now_in_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<Word>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

// As on a real GPU, a child has a device only if its parent had made no call yet.
void after_fork() {
  connection.is_forked = true;
  pthread_mutex_init(&turn, nullptr);
  if (connection.socket < 0) return;
  syscall(SYS_close, std::exchange(connection.socket, -1));
  connection.is_forked_too_late = true;
  connection.libraries_loaded = 0;
}

void prepare() {
  const char* place = std::getenv(wire::kDescriptorVariable);
  if (place != nullptr && *place == wire::kListenerMark) {
    connection.listener.sun_family = AF_UNIX;
    std::strncpy(&connection.listener.sun_path[1], place + 1, sizeof sockaddr_un::sun_path - 2);
  } else {
    connection.socket = place != nullptr ? static_cast<int>(std::strtol(place, nullptr, 10)) : -1;
    if (fcntl(connection.socket, F_SETFD, FD_CLOEXEC) != 0) {
      give_up(
          "this program was built for gpulab's simulator: start it with `gpulab exec -- PROGRAM`, "
          "or clean and build again without gpulab\n");
    }
  }
  pthread_atfork(nullptr, nullptr, after_fork);
  catch_signals();
  is_prepared = true;
}

// Moves `size` bytes with send or recv. If the program's memory is bad, the rest goes to or from
// scratch space, so that the conversation stays in step.
template <class Move>
void transfer(Word address, Word size, Move move) {
  bool is_bad = false;
  while (size > 0) {
    const ssize_t moved = is_bad ? move(scratch.data(), std::min<Word>(size, scratch.size()))
                                 : move(pointer(address), size);
    if (moved > 0) {
      address += moved;
      size -= moved;
    } else if (moved < 0 && errno == EFAULT) {
      is_bad = true;
      connection.mishap = "gpulabBadPointer";
      connection.mishap_address = address;
    } else if (moved == 0 || errno != EINTR) {
      give_up("");  // the report says why
    }
  }
}

void send_bytes(Word address, Word size) {
  transfer(address, size, [](void* from, Word count) {
    return syscall(SYS_sendto, connection.socket, from, count, MSG_NOSIGNAL, nullptr, 0);
  });
}

void receive_bytes(Word address, Word size) {
  transfer(address, size, [](void* to, Word count) {
    return syscall(SYS_recvfrom, connection.socket, to, count, 0, nullptr, nullptr);
  });
}

int receive_file() {
  wire::FileMessage message;
  while (recvmsg(connection.socket, &message.header, MSG_CMSG_CLOEXEC) < 0 && errno == EINTR) {
  }
  int file = -1;
  if (const cmsghdr* header = CMSG_FIRSTHDR(&message.header)) {
    std::memcpy(&file, CMSG_DATA(header), sizeof file);
  }
  return file;
}

void map_file(Word address, Word size) {
  const int file = receive_file();
  const void* mapped =
      mmap(pointer(address), size, PROT_NONE, MAP_SHARED | MAP_FIXED_NOREPLACE, file, 0);
  if (mapped != pointer(address)) connection.mishap = "gpulabCannotMap";
  syscall(SYS_close, file);
}

void print_bytes(Word size, std::FILE* stream) {
  while (size > 0) {
    const Word count = std::min<Word>(size, scratch.size());
    receive_bytes(word(scratch.data()), count);
    std::fwrite(scratch.data(), 1, count, stream);
    size -= count;
  }
}

int follow_directives() {
  using wire::Directive;
  for (;;) {
    Directive next;
    receive_bytes(word(&next), sizeof next);
    switch (next.kind) {
      case Directive::done:
        return static_cast<int>(next.value);
      case Directive::read:
        send_bytes(next.address, next.size);
        break;
      case Directive::write:
        receive_bytes(next.address, next.size);
        break;
      case Directive::map:
        map_file(next.address, next.size);
        break;
      case Directive::unmap:
        munmap(pointer(next.address), next.size);
        break;
      case Directive::protect:
        if (mprotect(pointer(next.address), next.size, static_cast<int>(next.value)) != 0) {
          connection.mishap = "gpulabCannotMap";
        }
        break;
      case Directive::step:
        open_for_one_instruction(next.address, next.size);
        break;
      case Directive::print:
        print_bytes(next.size, next.value == STDERR_FILENO ? stderr : stdout);
        break;
      case Directive::wake:
        if (!wake_callback_thread(next.value != 0)) connection.mishap = "gpulabCannotStartThread";
        break;
      case Directive::realloc:
        next.address = word(std::realloc(pointer(next.address), next.size));
        send_bytes(word(&next.address), sizeof next.address);
        break;
      case Directive::exit:
        // Another thread may hold the stream for good, waiting for its turn with the device.
        if (ftrylockfile(stdout) == 0) std::fflush(stdout);
        _exit(static_cast<int>(next.value));
    }
  }
}

// nvcc's stub keeps a kernel's arguments in its frame, beside the array of pointers to them.
void choose_enclosure(wire::Request& request, std::string_view name) {
  wire::Enclosure& enclosure = request.enclosure;
  const Word room = enclosure.bytes.size();
  if (name.starts_with("cudaLaunchKernel")) {
    enclosure.address = request.arguments[5] - room / 2;
    enclosure.size = room;
  } else if (name.starts_with("cudaMemcpy") && request.arguments[2] <= room) {
    enclosure.address = request.arguments[1];
    enclosure.size = request.arguments[2];
  }
  if (is_device_address(enclosure.address)) enclosure.size = 0;
}

// The enclosed memory may be bad, so the system reads it. If that fails, the request says that it
// encloses nothing, which it still can since the size comes after the bytes.
void send_request(wire::Request& request) {
  static_assert(offsetof(wire::Request, enclosure.bytes) == 0);
  const Word size = request.enclosure.size;
  std::array<iovec, 2> parts{{{pointer(request.enclosure.address), size},
                              {pointer(word(&request) + size), sizeof request - size}}};
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  const Word sent = std::max(0L, syscall(SYS_sendmsg, connection.socket, &message, MSG_NOSIGNAL));
  request.enclosure.size = 0;
  send_bytes(word(&request) + sent, sizeof request - sent);
}

int exchange(wire::Request& request, const char* name) {
  request.name = {};
  std::strncpy(request.name.data(), name, request.name.size() - 1);
  choose_enclosure(request, name);
  send_request(request);
  return std::string_view(name).starts_with(wire::kUnanswered) ? 0 : follow_directives();
}

// A call of the runtime's own, made during a thread's turn.
void tell(const char* name, const wire::Arguments& arguments) {
  wire::Request request{.arguments = arguments};
  exchange(request, name);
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
  if (connection.socket >= 0) tell("gpulabExit", {static_cast<Word>(status)});
  pthread_mutex_unlock(&turn);
}

void connect_to_listener() {
  connection.socket = static_cast<int>(syscall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  while (syscall(SYS_connect, connection.socket, &connection.listener, sizeof(sockaddr_un)) != 0) {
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
  if (connection.listener.sun_family == AF_UNIX) {
    if (connection.socket < 0) connect_to_listener();
    Word loads = 0;
    dl_iterate_phdr(tell_of_code, &loads);
    connection.libraries_loaded = loads;
  }
  if (connection.socket < 0) return false;
  for (; *first_unsent != nullptr; first_unsent = &(*first_unsent)->next) {
    tell((*first_unsent)->name, (*first_unsent)->arguments);
  }
  return true;
}

// For the calls that get no answer. They wait for the process's first real call, so that it can
// still fork and leave CUDA to its children.
void register_with_device(const char* name, const wire::Arguments& arguments) {
  pthread_mutex_lock(&turn);
  if (connection.socket >= 0) {
    tell(name, arguments);
  } else {
    *registrations_end = new Registration{name, arguments, nullptr};
    registrations_end = &(*registrations_end)->next;
  }
  pthread_mutex_unlock(&turn);
}

Word take_size(std::size_t argument, Word address) {
  const Word noted = std::exchange(noted_sizes[argument], kUnknownSize);
  return noted != kUnknownSize && noted != 0 ? noted : heap_block_size(address);
}

struct Walk {
  wire::Stack stack{};
  std::size_t depth = 0;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* frame, void* data) {
  Walk& walk = *static_cast<Walk*>(data);
  int was_interrupted = 0;
  const Word address = _Unwind_GetIPInfo(frame, &was_interrupted);
  // From a return address back into its call.
  if (address != 0) walk.stack[walk.depth++] = was_interrupted != 0 ? address : address - 1;
  return walk.depth < walk.stack.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

wire::Stack current_stack() {
  Walk walk;
  _Unwind_Backtrace(add_frame, &walk);
  return walk.stack;
}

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
                        .host_bytes = {take_size(0, arguments[0]), take_size(1, arguments[1])}};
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
  if (connection.mishap != nullptr) {
    request.arguments = {connection.mishap_address};
    exchange(request, connection.mishap);
  }
  connection.last_return = now_in_nanoseconds();
  calling = false;
  pthread_mutex_unlock(&turn);
  errno = saved_errno;
  return result;
}

void unregister_module(Word module) {
  if (connection.listener.sun_family == AF_UNIX && !is_exiting) {
    register_with_device("__cudaRegisterUnloading", {module});
  }
}

bool uses_cuda() { return is_prepared.load(std::memory_order_relaxed); }

bool can_report_crash() { return !calling && (connection.socket >= 0 || !connection.is_forked); }

const char* path_of(const char* loaded_name) {
  return *loaded_name != '\0' ? loaded_name : "/proc/self/exe";
}

// See simulator_only.h.
extern "C" void built_by_gpulab_exec_so_clean_and_build_again() {}

// See array_sizes.h.
extern "C" void gpulab_note_sizes(std::size_t to, std::size_t from) { noted_sizes = {to, from}; }

}  // namespace gpulab::runtime
