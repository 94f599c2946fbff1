// What kernels did, counted as an H100 counts it, and how long they would take there.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "chip/occupancy.h"
#include "finding/finding.h"

namespace gpulab::sim {

// Every field adds up over lines, launches and kernels. A request is one warp's memory instruction
// after ptxas has merged neighbours; bytes are summed over the threads that ask for them.
struct Counters {
  std::uint64_t launches = 0;
  std::uint64_t launches_2d = 0;  // whose grid and block both extend in x and in y
  std::uint64_t blocks = 0;
  std::uint64_t threads = 0;
  std::uint64_t idle_threads = 0;         // that stored nothing
  std::uint64_t warp_instructions = 0;    // of PTX
  std::uint64_t thread_instructions = 0;  // the same, over the active lanes
  std::uint64_t padded_instructions = 0;  // had every block been as busy as its launch's busiest
  std::uint64_t longest_warp_instructions = 0;  // of each launch's busiest warp
  std::uint64_t branches = 0;                   // conditional ones, by warps
  std::uint64_t divergent_branches = 0;
  std::uint64_t barriers = 0;  // by warps
  std::uint64_t shuffles = 0;  // by warps; warp-wide reductions too
  std::uint64_t votes = 0;     // by warps; matches too
  std::uint64_t fences = 0;    // by warps; accesses that release or acquire too

  std::uint64_t integer_operations = 0;  // by threads; comparisons and index arithmetic too
  std::uint64_t data_operations = 0;     // by threads; instructions of any type, on loaded values

  std::uint64_t float_operations = 0;      // by threads; a multiply-add is two
  std::uint64_t double_operations = 0;     // those of them in float64
  std::uint64_t multiply_adds = 0;         // float multiplications, fused with an addition or not
  std::uint64_t tensor_multiply_adds = 0;  // those of them on tensor cores

  std::uint64_t global_load_requests = 0;
  std::uint64_t global_load_sectors = 0;        // of 32 bytes
  std::uint64_t global_load_ideal_sectors = 0;  // had each request's distinct bytes been adjacent
  std::uint64_t global_load_bytes = 0;
  std::uint64_t global_store_requests = 0;
  std::uint64_t global_store_sectors = 0;
  std::uint64_t global_store_ideal_sectors = 0;
  std::uint64_t global_store_bytes = 0;
  std::uint64_t global_vector_bytes = 0;  // loaded or stored 16 or more at a time
  std::uint64_t async_copy_bytes = 0;     // by cp.async; also a global load, but no shared store
  std::uint64_t narrow_load_bytes = 0;    // loaded into registers fewer than 16 at a time

  std::uint64_t shared_load_requests = 0;
  std::uint64_t shared_load_wavefronts = 0;
  std::uint64_t shared_load_conflicts = 0;  // wavefronts that other banks would have saved
  std::uint64_t shared_load_bytes = 0;
  std::uint64_t shared_store_requests = 0;
  std::uint64_t shared_store_wavefronts = 0;
  std::uint64_t shared_store_conflicts = 0;
  std::uint64_t shared_store_bytes = 0;
  std::uint64_t shared_vector_bytes = 0;

  std::uint64_t local_bytes = 0;     // of spills, and of arrays that did not stay in registers
  std::uint64_t global_atomics = 0;  // by threads
  std::uint64_t global_atomic_requests = 0;
  std::uint64_t global_atomic_conflicts = 0;  // lanes whose address an earlier lane has too
  std::uint64_t shared_atomics = 0;
  std::uint64_t shared_atomic_requests = 0;
  std::uint64_t shared_atomic_conflicts = 0;  // turns at the banks, after each request's first
  std::uint64_t constant_load_requests = 0;
  std::uint64_t constant_load_addresses = 0;  // each request's different ones
  std::uint64_t constant_load_bytes = 0;

  // Kernels' global accesses, by where the memory lies.
  std::uint64_t device_bytes = 0;
  std::uint64_t managed_bytes = 0;
  std::uint64_t pinned_bytes = 0;

  // Counted by the runtime, not by kernels.
  std::uint64_t unchecked_launches = 0;  // whose error the program never fetched
  std::uint64_t copies = 0;
  std::uint64_t bytes_to_device = 0;
  std::uint64_t bytes_to_host = 0;
  std::uint64_t bytes_within_device = 0;
  std::uint64_t pages_to_device = 0;  // migrations of managed memory, in pages of 4 KiB
  std::uint64_t pages_to_host = 0;
  std::uint64_t pinned_copy_bytes = 0;  // between the host and the device
  std::uint64_t pageable_copy_bytes = 0;
  std::uint64_t graph_instantiations = 0;
  std::uint64_t graph_launches = 0;
  std::uint64_t launches_from_graphs = 0;  // of kernels

  // From the modelled timeline. A copy is one between the host and the device.
  std::uint64_t compute_ns = 0;  // in kernels, fills and moves within the device
  std::uint64_t to_device_ns = 0;
  std::uint64_t to_host_ns = 0;
  std::uint64_t busy_ns = 0;                   // in any of those three
  std::uint64_t overlapped_ns = 0;             // in a kernel and a copy at once
  std::uint64_t overlapped_multiply_adds = 0;  // of launches that meet a copy
  std::uint64_t overlapped_copy_bytes = 0;     // of copies that meet a launch

  Counters& operator+=(const Counters& other);
  bool operator==(const Counters&) const = default;
};

// One warp's request, to draw: the costliest that its line made in that memory.
struct AccessSample {
  bool is_shared = false;  // else global
  bool is_store = false;
  unsigned bytes = 0;       // for each lane
  std::uint32_t lanes = 0;  // a bit for each lane that took part
  // From the start of the allocation, or of the block's shared memory.
  std::array<std::uint64_t, 32> offsets{};
  std::string object;  // "a"; may be empty
  unsigned cost = 0;   // sectors if global, wavefronts if shared
  unsigned ideal = 0;  // what would do

  bool operator==(const AccessSample&) const = default;
  // What it wastes counts first, then its size.
  bool costs_more_than(const AccessSample& other) const {
    return std::pair(cost - ideal, cost) > std::pair(other.cost - other.ideal, other.cost);
  }
};

// The modelled time that would go if a cause did. The kind is one of advice on speed.
struct Loss {
  Kind kind = Kind::uncoalesced;
  double ms = 0;
};

// Keeps one for each kind, and none of no time.
void add_loss(std::vector<Loss>& losses, const Loss& loss);
double loss_ms(std::span<const Loss> losses, Kind kind);

struct LineReport {
  Location location;
  Counters counters;
  std::vector<AccessSample> samples;  // at most one for each memory and direction
  double ms = 0;                      // its part of the kernel's working time
  std::vector<Loss> losses;
  bool has_local_array = false;

  void keep_if_costliest(const AccessSample& sample);
};

// What ptxas reports for a kernel.
struct KernelResources {
  unsigned registers = 0;  // for each thread; 0 if unknown, and the model then assumes 32
  unsigned spill_store_bytes = 0;
  unsigned spill_load_bytes = 0;
  unsigned stack_bytes = 0;  // of a device function, for each call
};

// The time that a launch would take if one part of the chip were all that held it up.
struct TimeLimit {
  std::string name;  // "L1 and shared memory", "DRAM", "FP32 pipe", "latency", "launch", ...
  double ms = 0;
};

struct ModelledTime {
  double ms = 0;
  std::vector<TimeLimit> limits;  // the longest first
  bool is_guess = false;          // some of the machine code could not be read

  void sort_limits();
  double limit_ms(std::string_view name) const;
  // Without the fixed cost of launching.
  double working_ms() const { return ms - limit_ms("launch"); }
  std::string bottleneck() const { return limits.empty() ? "" : limits.front().name; }
};

// One launch, or the sum of a kernel's launches. Shape and occupancy are the longest launch's.
struct KernelReport {
  std::string name;
  Location launched_at;
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint64_t shared_bytes = 0;  // for each block, static and dynamic
  KernelResources resources;
  Occupancy occupancy;
  Counters counters;
  std::vector<LineReport> lines;  // by file and line
  ModelledTime time;
  double longest_launch_ms = 0;
  bool is_estimate = false;  // nothing was checked, and the counts may be scaled up from a sample
  bool ran_in_part = false;  // they are, so what it wrote is meaningless
  std::vector<Loss> losses;  // its lines', and those of its launches' shape

  // Takes in further launches of the same kernel. A default-constructed report may start the sum.
  void add(const KernelReport& other);
};

}  // namespace gpulab::sim
