// Runs a program that nobody trusts. docs/confinement.md describes the layers.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/files.h"
#include "support/process.h"

namespace gpulab::sandbox {

// The kernel's mechanisms. Resource limits need none of them and are always in force.
struct Layers {
  bool landlock = false;    // which files it may open
  bool seccomp = false;     // no network, no reach into other processes
  bool other_user = false;  // a user id of its own; needs root

  // For reports: "Landlock", "seccomp", "separate user", "resource limits".
  std::vector<std::string> names() const;

  bool operator==(const Layers&) const = default;
};

// What works on this machine, found once by trying. $GPULAB_WITHHOLD, such as "landlock,user",
// takes layers away, to rehearse a weaker machine.
const Layers& available_layers();

// Why confined code could still read one of `secrets` (files or folders) or tamper with the judge,
// and what to do about it; nothing if it cannot. `grade` refuses to run when there is a reason.
std::optional<std::string> why_unprotected(const std::vector<std::filesystem::path>& secrets,
                                           const Layers& layers = available_layers());

// No limit counts time spent waiting for a core, so load cannot turn a right answer into a
// time-out.
struct Limits {
  double cpu_seconds = 30;   // of all its threads and processes together
  double idle_seconds = 10;  // with it asleep, and our process asleep too
  std::uint64_t memory_bytes = std::uint64_t{4} << 30;   // resident
  std::uint64_t managed_bytes = std::uint64_t{2} << 30;  // CUDA managed memory, on a GPU
  int tasks = 256;                                       // threads and processes at one time
  std::uint64_t file_bytes = 64 << 20;                   // each file, and its scratch folder in all
  std::uint64_t output_bytes = 16 << 20;                 // standard output and error together
  std::uint64_t kept_output_bytes = 64 << 10;            // how much of that output() returns
};

struct Policy {
  // The one folder that it may write; it starts there, and HOME and TMPDIR name it. Make it with
  // make_scratch. Empty for a fresh one that is removed afterwards.
  std::filesystem::path scratch;
  // Files and folders that it may read and run, beside its program and the system's libraries.
  std::vector<std::filesystem::path> readable;
  bool may_start_programs = false;  // threads are always allowed
  bool gpu = false;                 // NVIDIA's devices and driver
  Limits limits;
  Layers layers = available_layers();
};

// A temporary folder on a path that a separate user can follow.
TempFolder make_scratch();

// Throws Failure if the disk that holds `folder` is full, or all but.
void require_disk_space(const std::filesystem::path& folder);

enum class Limit {
  none,
  cpu_time,
  idle_time,
  memory,
  managed_memory,
  library,
  tasks,
  file_size,
  output
};

struct Outcome {
  Exit exit;
  Limit exceeded = Limit::none;  // why we stopped it
  std::string explanation;       // "used more than 30 s of processor time"; empty if exit.ok()

  bool ok() const { return exit.ok() && exceeded == Limit::none; }
};

// Processor time depends on the machine, so passing that limit is no verdict: this throws Failure.
// `what` is the program, such as "the compiler".
void require_no_time_out(const Outcome& outcome, const std::string& what);

// A confined program and all that it starts. They end when this is destroyed or our process dies.
//
// It gets `command.environment` and never ours, and no descriptor but `command.descriptors`. Unless
// those replace them, its standard input is empty, and its standard output and error are collected.
// If it is stopped, its ends of the other descriptors close, so a blocking read always returns.
class Confined {
 public:
  // Throws Failure if the confinement cannot be set up or the program cannot start.
  Confined(const Command& command, const Policy& policy);
  Confined(const Confined&) = delete;
  Confined& operator=(const Confined&) = delete;
  ~Confined();

  int pid() const;  // of the program itself

  // What it has printed so far, up to Limits::kept_output_bytes. Hostile bytes.
  std::string output() const;

  // Both throw Failure if something outside killed it, as the kernel does when memory runs out.
  Outcome wait();
  Outcome stop();  // kills it first, if it still runs

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpulab::sandbox
