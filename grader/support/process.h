// Child processes, unconfined. For students' code see sandbox/confined.h.
#pragma once

#include <sys/resource.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gpulab {

// Our descriptor `ours` appears in the child as number `theirs`.
struct Passed {
  int ours = -1;
  int theirs = -1;
};

struct Command {
  std::vector<std::string> arguments;    // the program first; a bare name is looked up on PATH
  std::filesystem::path folder;          // where it starts; empty for our own
  std::vector<std::string> environment;  // "NAME=value", on top of what it inherits
  bool inherit_environment = true;
  std::vector<Passed> descriptors;  // the standard three are inherited unless replaced here
};

struct Exit {
  int code = 0;    // the exit status, if `signal` is 0
  int signal = 0;  // the signal that ended it
  double cpu_seconds = 0;

  static Exit from_wait_status(int status, const rusage& usage);

  bool ok() const { return code == 0 && signal == 0; }

  // "exit status 3", "signal 11 (Segmentation fault)".
  std::string describe() const;
};

// A running child. It is killed if it still runs when this is destroyed.
class Process {
 public:
  explicit Process(const Command& command);  // throws Failure if it cannot start
  Process(Process&& other) noexcept;
  Process& operator=(Process&&) = delete;
  ~Process();

  int pid() const { return pid_; }
  void send_signal(int signal) const;  // does nothing once it has been waited for
  std::optional<Exit> try_wait();
  Exit wait();

 private:
  std::optional<Exit> reap(int options);

  int pid_ = 0;
  std::optional<Exit> exit_;
};

struct Captured {
  Exit exit;
  std::string out;
  std::string err;
};

// Runs the command to its end with an empty standard input, and returns what it printed.
Captured run_command(Command command);

std::optional<std::filesystem::path> find_on_path(const std::string& name);

// The words as exec takes them. The result points into `words`.
std::vector<char*> as_c_array(const std::vector<std::string>& words);

// The variable's value; empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace gpulab
