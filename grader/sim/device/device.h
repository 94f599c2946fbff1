// One simulated GPU, serving the CUDA calls of one process that links the stand-in runtime.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "finding/finding.h"
#include "sim/ir/module.h"
#include "sim/memory/memory.h"
#include "sim/model/counters.h"
#include "sim/model/timeline.h"
#include "support/descriptor.h"

namespace gpulab::sim {

namespace trace {
class Recorder;
}

// Tells the process the number of the descriptor that it has inherited.
constexpr const char* kDeviceVariable = "GPULAB_DEVICE";

struct Progress {
  std::string kernel;
  std::uint64_t blocks_done = 0;
  std::uint64_t blocks = 0;
  std::uint64_t queued_blocks = 0;  // of later launches that the same wait will run
  bool is_start = false;
  bool has_error = false;  // among the findings so far
  Location launched_at;    // at a start
};

struct DeviceOptions {
  // The executable, whose debug information gives host lines. With none, the process is trusted to
  // name it, and its libraries.
  std::filesystem::path program;
  // The text of a file that debug information names, if it is the user's own. Only such files are
  // blamed. The path may be hostile.
  std::function<std::optional<std::string>(const std::string& path)> user_source;
  std::map<std::string, KernelResources> resources;  // by the kernel's mangled name
  // Hashes. If given, the time model ignores the machine code of any other fat binary, as a process
  // could pair slow PTX with fast machine code.
  std::optional<std::set<std::string>> trusted_fatbins;
  bool estimate = false;  // sample large launches; report no faults
  // For code that is meant to go wrong. Kernels are neither checked nor counted, a stray access
  // does nothing, and a launch that has used half of the remaining budget is cut short without an
  // error.
  bool is_unchecked = false;
  bool nan_literals_are_unset = false;         // see Module
  bool has_libraries = false;                  // cuBLAS and cuRAND
  std::function<void(ir::Module&)> edit_code;  // applied to each module

  std::uint64_t order_seed = 0;  // see LaunchOptions
  unsigned threads = 1;          // likewise
  bool replays_launches = true;  // see RepeatedLaunches; tests turn it off to compare

  // On what the process allocates at once. Past one, the allocation fails with an error finding.
  // Past what this machine can simulate but within an H100's memory, Unsupported is thrown.
  std::uint64_t memory_limit = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t managed_limit = std::uint64_t{4} << 30;  // managed and pinned; counts in both

  std::function<void(const Progress&)> progress;  // now and then during a launch; may throw
  // Once it is started, it is shown every launch and copy. It must outlive the device.
  trace::Recorder* recorder = nullptr;
};

// What has happened since the last `take_activity`.
struct Activity {
  std::vector<Finding> findings;
  std::vector<KernelReport> kernels;  // in order of first launch, each summed over its launches
  Counters totals;                    // the kernels', with copies and migrations
  // Modelled. Kernels, copies, migrations and allocations, each in full even where streams overlap.
  double modelled_ms = 0;
  double kernel_ms = 0;
  double overhead_ms = 0;   // the part of `modelled_ms` that the same calls would take at any size
  bool is_sampled = false;  // some work was only estimated, so results are meaningless
  bool is_stuck = false;    // a kernel was shown never to end, whatever its budget
  std::map<std::string, std::uint64_t> calls;  // "cudaMemcpy": 3
  std::uint64_t unchecked_launches = 0;  // with no cudaGetLastError or cudaPeekAtLastError after
  std::uint64_t replayed_launches = 0;   // counted in full above, though they did not run
  Timeline timeline;

  void add_time(double ms);  // of one launch, copy or allocation
};

// Any method that runs kernels, and `serve` on a call that the simulator lacks, throws Unsupported.
class Device {
 public:
  enum class Stop {
    ready,         // the watched descriptor can be read, or has been closed
    timeout,       // the process is alive; serving can go on
    disconnected,  // the process has ended or closed its descriptor
    // An error finding says why: a crash, a deadlock, a spent budget or a broken protocol. The
    // process is told to exit, but may not obey. Serving cannot go on.
    halted,
  };

  explicit Device(DeviceOptions options);
  // For a process that has connected by itself.
  Device(DeviceOptions options, Descriptor socket);
  ~Device();

  // The process must inherit this descriptor, under any number, and find that number in the
  // environment variable kDeviceVariable. It is close-on-exec here. Once the process has started,
  // call `process_started`, which closes our copy.
  int process_descriptor() const;
  void process_started();

  // Answers calls until one of the above. `timeout` is looked at between calls only, and negative
  // means none. A process that is killed in mid-call reads as disconnected.
  Stop serve(int watched = -1, std::chrono::milliseconds timeout = std::chrono::milliseconds(-1));

  // Runs the work that is still queued, as cudaDeviceSynchronize would. It needs nothing from the
  // process, which may be idle or gone. Returns false if the device has halted.
  bool synchronize();
  // For a whole program that has ended by itself: runs the queued work, and says if its printf
  // output was lost. If it `succeeded` with no error finding, reports its leaks.
  void finish(bool succeeded);
  // Only a process that connected by itself tells of this, and only if it calls `exit`.
  bool has_exited_with_zero() const;
  // One warning for all that the process has allocated and not freed.
  void report_leaks();

  // Warp instructions that kernels may execute from now on; at first, any number. Calls and copies
  // take a share too. Running out is a `hang` finding, and halts the device.
  void set_budget(std::uint64_t warp_instructions);
  Activity take_activity();

  // The judge's own buffers. They are unset at first, the process cannot free them, and nothing
  // here is counted. Call `synchronize` before `write`, `read` or `release`.
  Address allocate(std::size_t size, std::string name);
  void write(Address to, std::span<const std::byte> bytes);
  // Unset bytes come out as poison. Unset values that kernels stored there become findings.
  UnsetBytes read(Address from, std::span<std::byte> bytes);
  void unset(Address buffer);
  void release(Address buffer);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpulab::sim
