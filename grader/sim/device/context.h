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
#include "sim/device/host_lines.h"
#include "sim/device/host_pages.h"
#include "sim/device/modules.h"
#include "sim/device/peer.h"
#include "sim/device/repeated_launches.h"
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

struct Event {
  bool is_timed = true;
  Ticket recorded;
};

// Host memory given to cudaHostRegister. A kernel works on a mirror of it.
struct RegisteredMemory {
  std::size_t size = 0;
  Allocation* mirror = nullptr;
};

struct CurrentCall {
  wire::Request request;
  std::string name;  // without a suffix for its version or its default stream
  bool has_per_thread_stream = false;
  bool is_second_version = false;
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

  // The stream that a handle names in the current call, which fails if there is none.
  Stream stream_of(Address handle);
  Ticket issue(Stream stream, Work work);
  // Waits for the ticket, or with none for everything. Fails the call if a kernel has faulted.
  void wait(const Ticket& ticket = nullptr);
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
  WorkQueue queue;

  CurrentCall call;
  std::map<wire::Word, cudaError_t> last_errors;  // by thread
  cudaError_t sticky_error = cudaSuccess;

  std::map<Address, Allocation*> owned;  // by the process, and not yet freed
  std::set<Address> lent;                // by the judge
  std::uint64_t allocated_bytes = 0;
  std::uint64_t mapped_bytes = 0;
  bool has_failed_allocation = false;
  bool has_failed_free = false;
  std::map<std::pair<std::string, int>, std::size_t> allocations_by_line;
  std::map<Address, RegisteredMemory> registered;

  std::map<Address, Stream> streams;
  std::map<Address, Event> events;
  std::uint64_t handles_given = 0;
  std::map<int, std::uint64_t> limits;  // as set by cudaDeviceSetLimit

  std::uint64_t budget = std::numeric_limits<std::uint64_t>::max();
  bool is_graded = false;  // it has been given a budget
  std::uint64_t queued_blocks = 0;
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
};

}  // namespace gpulab::sim
