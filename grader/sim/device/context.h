// All that the simulated GPU knows about the process that it serves.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <deque>
#include <exception>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/device/device.h"
#include "sim/device/endless_loops.h"
#include "sim/device/graph.h"
#include "sim/device/host_lines.h"
#include "sim/device/host_pages.h"
#include "sim/device/libraries/handles.h"
#include "sim/device/modules.h"
#include "sim/device/overlap.h"
#include "sim/device/peer.h"
#include "sim/device/pool.h"
#include "sim/device/process_state.h"
#include "sim/device/registered_memory.h"
#include "sim/device/repeated_launches.h"
#include "sim/device/textures.h"
#include "sim/device/thread_clocks.h"
#include "sim/device/timers.h"
#include "sim/device/work_queue.h"
#include "sim/model/profiler.h"

namespace gpulab::sim {

// Ends the current call with an error code.
struct CallFailed : std::exception {
  explicit CallFailed(cudaError_t error) : code(error) {}
  cudaError_t code;
};

// Ends the process. A finding has said why.
struct Halted : std::exception {
  explicit Halted(int exit_status = 1) : status(exit_status) {}
  int status;
};

// Puts the current call off until a host function has finished. The process then makes it again,
// and the work that it had issued is taken back. So a handler changes nothing else before it waits.
struct Blocked : std::exception {};

struct Event {
  struct Moment {
    std::uint64_t waits = 0;
    double host_ms = 0;
  };
  struct Captured {
    std::weak_ptr<Capture> capture;
    std::vector<Address> tails;
  };
  // A kernel of another stream, which was unfinished when the event was recorded.
  struct Beside {
    Ticket kernel;
    std::uint64_t last_covered = 0;  // no work with a higher number comes before the event
  };

  bool is_timed = true;
  Ticket recorded;
  std::optional<Moment> just_recorded;  // until it is first asked about
  std::optional<Captured> captured;     // if it was last recorded in a capture
  Beside beside;
};

// What the last cudaDeviceReset has released.
struct Reset {
  Location line;
  std::set<Address> allocations;
  Address last_handle = 0;
};

struct HostFunctions {
  std::deque<wire::HostFunction> unqueued;
  wire::Word running_thread = 0;  // while one runs
};

struct CurrentCall {
  wire::Request request;
  std::string name;  // without a suffix for its version or its default stream
  bool has_per_thread_stream = false;
  bool is_second_version = false;
  // While a graph's node is being made, the work that is issued ends up here, and in no stream.
  bool is_intercepted = false;
  std::optional<Work> intercepted;
  LaunchAttributes node_attributes;  // which a kernel node keeps when it is given new parameters
};

struct Context {
  Context(DeviceOptions device_options, Descriptor socket);

  void report(Finding finding);
  // Puts the lines of the current call before the finding's own.
  void report_here(Finding finding, std::string label = {}, Action action = Action::other);
  // Reports here, with a note of what the call returns, and ends the call.
  [[noreturn]] void fail(cudaError_t code, Finding finding, std::string label = {});
  // The same, for an `api-error` that reads "`cudaSetDevice` fails: " and then `why`.
  [[noreturn]] void reject(cudaError_t code, Severity severity, const std::string& why,
                           std::string help = {});

  // Fails the call if any other flag is set.
  void require_flags(std::uint64_t flags, std::uint64_t known);

  // For a stream, an event, a pool or a library's handle.
  Address new_handle();
  Address last_handle() const;
  // The stream that a handle names in the current call, which fails if there is none.
  Stream stream_named(Address handle);
  // The same for a call that issues work, or waits.
  Stream stream_of(Address handle);
  // Whether work that is issued to the stream becomes a graph's node. It then has no ticket, and
  // must take nothing from the host before it runs.
  bool makes_nodes(Stream stream) const;
  Ticket issue(Stream stream, Work work);
  // Gives the work the line of the current call, and its name if it has none.
  void sign(Work& work) const;
  // Work that counts its time, and does nothing once a kernel has faulted.
  Work supervised(Work work);
  void record(Event& event, Ticket marker) const;
  // Wait for the ticket, or for everything. They fail the call if a kernel has faulted, and throw
  // Blocked if a host function is in the way.
  void wait(const Ticket& ticket);
  void wait();
  void flush_output();
  // Takes our own effort for a call that handles so many bytes out of the budget, so that endless
  // calls end as an endless kernel does.
  void charge(std::uint64_t bytes);
  // Counts modelled time that the host itself spends.
  void spend_host_time(double ms);

  // Members are destroyed from the bottom up, and each may refer to those above it.
  DeviceOptions options;
  Peer peer;
  HostLines lines;
  Memory memory;
  Modules modules{options, memory, peer};
  HostPages pages{memory, peer};
  Profiler profiler;
  RepeatedLaunches repeats{memory};
  RegisteredMemory registered{memory, peer};
  HostFunctions host_functions;
  WorkQueue queue;
  HostTimers timers{lines, queue};
  Graphs graphs;
  Textures textures;
  LibraryHandles libraries;

  ProcessState process;
  CurrentCall call;
  std::map<wire::Word, cudaError_t> last_errors;  // by thread
  ThreadClocks thread_clocks;
  cudaError_t sticky_error = cudaSuccess;

  std::map<Address, Allocation*> owned;  // by the process, and not yet freed
  std::set<Address> lent;                // by the judge
  std::uint64_t allocated_bytes = 0;
  std::uint64_t mapped_bytes = 0;
  bool has_failed_allocation = false;
  bool has_failed_free = false;
  Reset reset;
  std::map<std::pair<std::string, int>, std::size_t> allocations_by_line;
  std::map<Address, std::shared_ptr<Pool>> pools{{kDefaultPool, std::make_shared<Pool>()}};
  Address current_pool = kDefaultPool;
  std::shared_ptr<Pool> graph_pool = std::make_shared<Pool>();
  std::map<Address, std::shared_ptr<Pool>> pooled;  // by the address of an allocation
  std::map<Address, Address> loans;                 // see `lend`

  std::map<Address, Stream> streams;
  std::map<std::uint64_t, LaunchHints> stream_attributes;
  std::map<Address, Event> events;
  std::uint64_t handles_given = 0;
  std::map<int, std::uint64_t> limits;  // as set by cudaDeviceSetLimit
  unsigned device_flags = 0;
  unsigned cache_preference = 0;

  std::uint64_t budget = std::numeric_limits<std::uint64_t>::max();
  Spending spending;
  bool is_graded = false;                                 // it has been given a budget
  std::deque<std::pair<Launch, KernelReport>> estimates;  // the latest first
  std::uint64_t steps_taken = 0;                          // single steps of host code
  Address last_read_only_fault = 0;

  // From printf and assert in kernels, until the process next waits.
  std::string output;
  std::string errors;
  Location printed_by;

  Findings findings;
  bool has_had_error = false;
  bool has_skipped_work = false;  // a call failed, so memory that it should have set is unset
  Activity activity;              // all but its findings
  Overlap overlap;                // of the same work
};

}  // namespace gpulab::sim
