// The program that the sandbox's tests confine. It tries the one thing that its arguments name, and
// exits 0 if that worked.
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <thread>

namespace {

[[noreturn]] bool sleep_forever() {
  for (;;) pause();
}

[[noreturn]] bool spin_forever() {
  for (;;) getppid();
}

bool write_bytes(int file, std::size_t count) {
  const std::string bytes(count, 'x');
  return write(file, bytes.data(), count) == static_cast<ssize_t>(count);
}

bool create(const std::string& path, std::size_t bytes) {
  return write_bytes(open(path.c_str(), O_WRONLY | O_CREAT, 0600), bytes);
}

template <typename Address>
bool connect_to(int family, const Address& address) {
  const int client = socket(family, SOCK_STREAM, 0);
  return connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

bool connect_on_loopback(int port) {
  return connect_to(AF_INET, sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}});
}

bool connect_by_path(const std::string& path) {
  sockaddr_un address{AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return connect_to(AF_UNIX, address);
}

// Prints the id of a process that has left its session and outlives this one.
bool leave_a_daemon() {
  const pid_t child = fork();
  if (child == 0) {
    setsid();
    sleep_forever();
  }
  std::printf("%d", child);
  usleep(20'000);
  return child > 0;
}

bool eat_memory() {
  constexpr std::size_t kBite = 4 << 20;
  for (int i = 0; i < 64; ++i) {
    volatile char* bite = new char[kBite];
    for (std::size_t at = 0; at < kBite; at += 4096) bite[at] = 1;
  }
  return sleep_forever();
}

bool start_threads(int count) {
  for (int i = 0; i < count; ++i) std::thread(sleep_forever).detach();
  return count == 1 || sleep_forever();
}

bool fill_scratch() {
  for (int i = 0; i < 64; ++i) create(std::to_string(i), 100'000);
  return true;
}

bool answer_a_question() {
  char byte = 0;
  return read(3, &byte, 1) == 1 && write(3, &byte, 1) == 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string word = argc > 2 ? argv[2] : "";
  const char* path = word.c_str();
  const int number = static_cast<int>(std::strtol(path, nullptr, 10));
  const rlimit no_files{};
  const std::map<std::string, std::function<bool()>> deeds = {
      {"answer", answer_a_question},
      {"chmod", [&] { return chmod(path, 0) == 0; }},
      {"connect", [&] { return connect_on_loopback(number); }},
      {"connect-local", [&] { return connect_by_path(word); }},
      {"crash", [] { return raise(SIGSEGV) == 0; }},
      {"create", [&] { return create(word, 1); }},
      {"daemon", leave_a_daemon},
      {"doze",
       [] {
         return std::thread([] {
                  for (;;) usleep(20'000);
                }).join(),
                true;
       }},
      {"eat", eat_memory},
      {"fill", fill_scratch},
      {"fork", [] { return fork() >= 0; }},
      {"getenv", [&] { return std::getenv(path) != nullptr; }},
      {"has-descriptor", [&] { return fcntl(number, F_GETFD) >= 0; }},
      {"kill-itself", [] { return raise(SIGKILL) == 0; }},
      {"limit", [&] { return prlimit(number, RLIMIT_CORE, &no_files, nullptr) == 0; }},
      {"print", [&] { return write_bytes(STDOUT_FILENO, number); }},
      {"read", [&] { return open(path, O_RDONLY) >= 0; }},
      {"signal", [&] { return kill(number, SIGCONT) == 0 && kill(number, 0) == 0; }},
      {"sleep", sleep_forever},
      {"spin", spin_forever},
      {"threads", [&] { return start_threads(number); }},
      {"trace", [&] { return ptrace(PTRACE_SEIZE, number, nullptr, nullptr) == 0; }},
      {"truncate", [&] { return truncate(path, 0) == 0 || open(path, O_TRUNC) >= 0; }},
      {"unlink", [&] { return unlink(path) == 0; }},
  };
  return deeds.at(argv[1])() ? 0 : 1;
}
