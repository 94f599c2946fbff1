#include "sim/model/hierarchy.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "chip/chip.h"
#include "sim/model/streams.h"

namespace gpulab::sim::model {
namespace {

constexpr double kSliceBytes = 640 << 10;  // of L2

constexpr double kFillPasses = 0.5;  // that writing a missed line into L1 takes from its requests

// `scatter` is 1 if every lane reads a line of its own.
void add_loads(Demand& demand, const Misses& misses, double scatter) {
  const double bytes = misses.sectors * kSectorBytes;
  demand[Unit::sm_reads] = std::max(bytes / chip().sm_read_bytes, misses.lines);
  demand[Unit::l2] =
      std::max(bytes / chip().l2_read_bytes, misses.lines / chip().l2_read_lines) *
      std::lerp(1.0, chip().l2_read_bytes / chip().l2_shared_read_bytes, misses.repeated_share);
  demand[Unit::dram] =
      misses.dram_share * std::max(misses.dram_bytes() / chip().dram_read_bytes,
                                   scatter * misses.lines / chip().dram_read_lines);
}

// L1 passes every store on.
void add_stores(Demand& demand, const Misses& misses) {
  const double bytes = misses.sectors * kSectorBytes;
  demand[Unit::sm_writes] = std::max(bytes / chip().sm_write_bytes, 2 * misses.lines);
  demand[Unit::l2] = std::max(bytes / chip().l2_write_bytes, misses.lines / chip().l2_write_lines);
  demand[Unit::dram] = misses.dram_bytes() * misses.dram_share / chip().dram_write_bytes;
}

// Each slice of L2 takes one pass at a time, and floats on one word wait for each other's sums.
void add_atomics(Demand& demand, const Step& step, const Traffic& traffic, const Reuse& reuse) {
  const double passes = traffic.requests * reuse.passes / std::max(1.0, reuse.requests);
  const double slices = 2 * timed_chip().l2_bytes / kSliceBytes;
  const double turn = std::ranges::any_of(step.instruction->types, &ir::Type::is_real)
                          ? chip().atomic_clash_cycles
                          : chip().atomic_sector_cycles * slices;
  demand[Unit::l2] = std::max(passes, traffic.sectors) * chip().atomic_sector_cycles;
  demand[Unit::atomics] = passes * reuse.clash_chance * turn;
}

// DRAM loses time in turning from reads to writes and back, as much as a copy shows.
void add_turnarounds(std::vector<RequestTiming>& timings, const std::vector<Traffic>& traffic) {
  double reading = 0;
  double writing = 0;
  for (std::size_t i = 0; i < traffic.size(); ++i) {
    (traffic[i].kind == AccessKind::load ? reading : writing) += timings[i].demand[Unit::dram];
  }
  if (reading == 0 || writing == 0) return;
  const double one_way = 1 / chip().dram_read_bytes + 1 / chip().dram_write_bytes;
  const double loss =
      std::max(0.0, chip().cycles_per_ms / chip().within_device_bytes / one_way - 1);
  for (RequestTiming& timing : timings) {
    timing.demand[Unit::dram] *= 1 + loss * 2 * std::min(reading, writing) / (reading + writing);
  }
}

RequestTiming time_global(const Step& step, const Traffic& traffic, const Reuse& reuse,
                          const Misses& misses) {
  RequestTiming timing;
  Demand& demand = timing.demand;
  // An asynchronous copy goes straight to shared memory, where it is counted.
  if (!step.is_bulk) {
    demand[Unit::l1_data] = step.role == Role::async_copy ? traffic.requests : traffic.data_cycles;
    demand[Unit::l1_tags] = traffic.tag_cycles;
  }
  if (traffic.kind == AccessKind::load) {
    add_loads(demand, misses, traffic.lines / std::max(1.0, traffic.requests) / kWarpSize);
    if (!step.is_bulk) demand[Unit::l1_data] += kFillPasses * misses.lines;
  } else {
    add_stores(demand, misses);
  }
  if (traffic.kind == AccessKind::atomic) {
    add_atomics(demand, step, traffic, reuse);
  }
  demand[Unit::host_link] = misses.sectors * kSectorBytes * traffic.pinned_bytes / traffic.bytes /
                            chip().pinned_to_device_bytes * chip().cycles_per_ms;

  const auto chances_if = [&](double share) {
    return MissChances{share, share * misses.dram_wait_share};
  };
  timing.latency = chip().l1_latency;
  timing.chances = chances_if(misses.waiting_share);
  const double late_share =
      reuse.late_requests > 0 ? reuse.late_waiting_requests / reuse.late_requests : 1;
  timing.straggler_chances = chances_if(std::min(late_share, misses.waiting_share));
  return timing;
}

// The share of local arrays that L1 has no room for.
double local_miss_share(const Workload& work) {
  double stored = 0;
  for (const Traffic& traffic : work.counts.traffic) {
    if (traffic.space == Space::local && traffic.kind == AccessKind::store) stored += traffic.bytes;
  }
  const double of_block =
      std::min(stored / work.blocks, work.local_bytes * work.block_warps * kWarpSize);
  return std::max(0.0,
                  1 - work.residency.l1_bytes / std::max(1.0, of_block * work.residency.on_sm));
}

// The machine code shows local accesses' passes through L1, together with those of spills.
RequestTiming time_local(const Traffic& traffic, double miss_share) {
  RequestTiming timing;
  timing.demand[Unit::l1_tags] = traffic.tag_cycles;
  const Misses misses{.sectors = miss_share * traffic.bytes / kSectorBytes};
  traffic.kind == AccessKind::load ? add_loads(timing.demand, misses, 0)
                                   : add_stores(timing.demand, misses);
  timing.latency = chip().l1_latency;
  timing.chances = timing.straggler_chances = {.l1 = miss_share};
  return timing;
}

RequestTiming time_on_sm(const Traffic& traffic) {
  RequestTiming timing;
  const double rounds = traffic.rounds / std::max(1.0, traffic.requests);
  if (traffic.space == Space::constant) {
    timing.demand[Unit::l1_data] = traffic.rounds - traffic.requests;
    timing.latency = chip().shared_latency + rounds * chip().alu_latency;
  } else {
    timing.demand[Unit::l1_data] = traffic.data_cycles;
    timing.latency = std::max(chip().shared_latency, rounds * chip().shared_swap_latency);
  }
  return timing;
}

}  // namespace

std::vector<RequestTiming> time_requests(const Code& code, const Workload& work) {
  const std::vector<Misses> misses = find_misses(work);
  std::vector<RequestTiming> timings;
  timings.reserve(misses.size());
  const double local_misses = local_miss_share(work);
  for (const Traffic& traffic : work.counts.traffic) {
    if (traffic.space == Space::global) {
      timings.push_back(time_global(code.steps()[traffic.step], traffic,
                                    work.locality[traffic.step], misses[timings.size()]));
    } else {
      timings.push_back(traffic.space == Space::local ? time_local(traffic, local_misses)
                                                      : time_on_sm(traffic));
    }
  }
  add_turnarounds(timings, work.counts.traffic);
  return timings;
}

}  // namespace gpulab::sim::model
