// Counters by name, for limits in lab.toml and for reports, and the line to blame for each.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "finding/finding.h"
#include "sim/model/counters.h"

namespace gpulab::sim {

struct CounterField {
  std::string_view name;  // the field's own
  std::uint64_t Counters::* field;
};

// Every field of Counters, in order.
std::span<const CounterField> counter_fields();

// The fields, and these, each 0 when it would divide by 0:
//   global_bytes, shared_bytes, atomics, copied_bytes, migrated_pages   sums
//   load_bytes              from global and shared memory
//   exchanged_bytes         what threads get from others: by shared memory, or by shuffles
//   global_load_excess, global_store_excess, global_excess   sectors over ideal; 1 is coalesced
//   bank_conflicts          loads' and stores'
//   shared_excess           wavefronts over conflict-free wavefronts; 1 is the best
//   global_vector_share, shared_vector_share   of the bytes, those moved 16 at a time
//   tensor_share            of the multiply-adds
//   managed_share           of the bytes that kernels access in global memory
//   idle_thread_share, divergent_branch_share
//   active_lanes            of 32, on average
//   block_imbalance         the busiest block's instructions over the mean; 1 is even
//   constant_excess         addresses for each request; 1 is a broadcast
//   pinned_copy_share       of the bytes copied between the host and the device
//   graph_share             of the launches
//   overlap_share           `overlapped_ns` over the lesser of the times in compute and in copies
//   serial_multiply_adds    of launches that meet no copy; no extra kernel can make them fewer
//   overlapped_copy_share   of the bytes copied between the host and the device
//   pipeline_excess         `busy_ns` over the busiest engine's time; 1 is the best
std::vector<std::string_view> metric_names();

// Empty if there is no such name.
std::optional<double> metric(const Counters& counters, std::string_view name);

struct Blame {
  Location location;  // a line of a kernel, or the launch
  // "each warp's load of `a` on line 14 touches 32 sectors where 4 would do: neighbouring threads
  // read different rows"
  std::string why;
  std::string array;  // if it is about one
};

// What is most responsible for a metric's value. Empty if no line or launch is.
std::optional<Blame> blame(std::span<const KernelReport> kernels, std::string_view name);

}  // namespace gpulab::sim
