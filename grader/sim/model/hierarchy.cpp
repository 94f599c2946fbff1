#include "sim/model/hierarchy.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "chip/chip.h"
#include "sim/model/streams.h"

namespace gpulab::sim::model {
namespace {

constexpr double kFillPasses = 0.5;  // that writing a missed line into L1 takes from its requests

// Scattered lines each open a page of DRAM of their own.
double dram_cycles(const Misses& misses, double bytes_in_a_cycle) {
  return misses.dram_share * std::max(misses.dram_bytes() / bytes_in_a_cycle,
                                      misses.scatter * misses.lines / chip().dram_read_lines);
}

void add_loads(Demand& demand, const Misses& misses) {
  const double bytes = misses.sectors * kSectorBytes;
  demand[Unit::sm_reads] = std::max(bytes / chip().sm_read_bytes, misses.lines);
  const double unshared =
      std::lerp(1.0, chip().l2_read_bytes / chip().l2_shared_read_bytes, misses.repeated_share);
  demand[Unit::l2] = unshared * bytes / chip().l2_read_bytes;
  demand[Unit::l2_requests] = unshared * misses.lines / chip().l2_read_lines;
  demand[Unit::dram] = dram_cycles(misses, chip().dram_read_bytes);
}

// L1 passes every store on.
void add_stores(Demand& demand, Misses misses) {
  const double bytes = misses.sectors * kSectorBytes;
  demand[Unit::sm_writes] = std::max(bytes / chip().sm_write_bytes, 2 * misses.lines);
  demand[Unit::l2] = bytes / chip().l2_write_bytes;
  demand[Unit::l2_requests] = misses.bursts() / chip().l2_write_lines;
  misses.scatter *= misses.unfilled_share;
  demand[Unit::dram] = dram_cycles(misses, chip().dram_write_bytes) +
                       misses.unfilled_share * dram_cycles(misses, chip().dram_read_bytes);
}

// Each slice of L2 takes one pass at a time, and floats in one sector wait for each other's sums.
void add_atomics(Demand& demand, const Step& step, const Traffic& traffic, const Reuse& reuse) {
  const double passes = traffic.requests * reuse.passes / std::max(1.0, reuse.requests);
  const bool is_real = std::ranges::any_of(step.instruction->types, &ir::Type::is_real);
  const double for_sums = is_real ? reuse.sector_clash_chance * chip().atomic_clash_cycles : 0;
  demand[Unit::l2] = std::max(passes, traffic.sectors) * chip().atomic_sector_cycles;
  demand[Unit::l2_requests] = demand[Unit::l2];
  demand[Unit::atomics] =
      passes * std::max(reuse.clash_chance * chip().integer_clash_cycles, for_sums);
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

RequestTiming time_global(const Step& step, const Traffic& traffic, double runs, const Reuse& reuse,
                          const Misses& misses) {
  RequestTiming timing;
  Demand& demand = timing.demand;
  // An asynchronous copy goes straight to shared memory, where it is counted.
  if (!step.is_bulk) {
    demand[Unit::l1_data] = step.role == Role::async_copy ? traffic.requests : traffic.data_cycles;
    demand[Unit::l1_tags] = traffic.tag_cycles;
  }
  if (traffic.kind == AccessKind::load) {
    add_loads(demand, misses);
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
  if (step.is_bulk) {
    demand[Unit::sm_reads] = std::max(demand[Unit::sm_reads], runs * chip().bulk_copy_cycles);
  }
  timing.chances = chances_if(misses.waiting_share);
  const double late_share =
      reuse.late_requests > 0 ? reuse.late_waiting_requests / reuse.late_requests : 1;
  timing.straggler_chances = chances_if(std::min(late_share, misses.waiting_share));
  return timing;
}

// A cp.async that bypasses L1 fetches once for each sector of shared memory that it writes to. So
// where padding puts a sector's halves in different ones, each half takes a request of its own.
Demand demand_of_split_sectors(const Traffic& from, const Traffic& to, const Misses& misses) {
  const double split = std::max(0.0, to.sectors - from.sectors);
  Demand demand;
  add_loads(demand, {.sectors = split,
                     .lines = std::max(0.0, 2 * split - misses.lines),
                     .repeated_share = misses.repeated_share});
  return demand;
}

// The shares of the resident threads' local arrays that L1 and L2 have no room for.
MissChances local_miss_chances(const Workload& work) {
  double stored = 0;
  for (const Traffic& traffic : work.counts.traffic) {
    if (traffic.space == Space::local && traffic.kind == AccessKind::store) stored += traffic.bytes;
  }
  const double of_block = std::max(
      1.0, std::min(stored / work.blocks, work.local_bytes * work.block_warps * kWarpSize));
  const auto beyond = [&](double room, double blocks) {
    return std::max(0.0, 1 - room / (of_block * blocks));
  };
  return {beyond(work.residency.l1_bytes, work.residency.on_sm),
          beyond(timed_chip().l2_bytes, work.residency.on_chip)};
}

// The machine code shows local accesses' passes through L1 and their stores, together with those of
// spills. This is what misses add to that, and lanes that differ in their index.
RequestTiming time_local(const Traffic& traffic, MissChances chances) {
  RequestTiming timing{.latency = chip().l1_latency};
  Demand& demand = timing.demand;
  if (traffic.kind == AccessKind::load) {
    const Misses misses{.sectors = chances.l1 * traffic.sectors,
                        .lines = chances.l1 * traffic.lines,
                        .dram_share = chances.l2 > 0 ? std::min(1.0, chances.l2 / chances.l1) : 0};
    add_loads(demand, misses);
    timing.chances = timing.straggler_chances = chances;
  } else {
    // Exact for a full line and for a lone sector.
    const double bursts_in_line = std::sqrt(traffic.sectors / traffic.lines);
    add_stores(demand, {.sectors = traffic.sectors,
                        .lines = traffic.lines,
                        .bursts_in_line = bursts_in_line,
                        .dram_share = chances.l2});
    demand.add(local_store_demand(traffic.lane_bytes), -traffic.requests);
    for (double& cycles : demand.cycles) cycles = std::max(0.0, cycles);
  }
  demand[Unit::l1_tags] = traffic.tag_cycles;
  return timing;
}

// The share of the constants in use that the first cache has no room for.
double constant_miss_share(const Counts& counts) {
  AddressRange used;
  for (const Traffic& traffic : counts.traffic) used.include(traffic.extent);
  return std::max(0.0, 1 - chip().constant_cache_bytes / std::max(1.0, used.size()));
}

// The machine code shows each request's first address. Lanes that agree are taken to go through
// their table in order, as all the warps do, and so to miss too seldom to matter.
RequestTiming time_constant(const Traffic& traffic, double miss_share) {
  constexpr double kSmsOnNextCache = 2;  // inferred: a busy chip has half the rate of a lone SM
  if (traffic.rounds <= traffic.requests) miss_share = 0;
  RequestTiming timing{.latency =
                           chip().shared_latency + miss_share * chip().constant_miss_latency};
  timing.demand[Unit::constants] =
      (traffic.rounds - traffic.requests) * chip().constant_address_cycles +
      traffic.rounds * miss_share *
          std::max(0.0,
                   kSmsOnNextCache * chip().constant_miss_cycles - chip().constant_address_cycles);
  return timing;
}

RequestTiming time_shared(const Step& step, const Traffic& traffic) {
  const double rounds = traffic.rounds / std::max(1.0, traffic.requests);
  RequestTiming timing{.latency =
                           std::max(chip().shared_latency, rounds * chip().shared_swap_latency)};
  // One SM sends to another as it does to L2.
  if (step.may_be_remote) {
    add_stores(timing.demand, {.sectors = traffic.bytes / kSectorBytes});
    timing.latency += chip().remote_shared_latency - chip().shared_latency;
  }
  timing.demand[Unit::l1_data] = traffic.data_cycles;
  return timing;
}

}  // namespace

Demand local_store_demand(unsigned bytes) {
  const double lines = std::max(1.0, bytes / 4.0);
  Demand demand;
  add_stores(demand, {.sectors = kLineSectors * lines, .lines = lines});
  return demand;
}

std::vector<RequestTiming> time_requests(const Code& code, const Workload& work) {
  const std::vector<Misses> misses = find_misses(work);
  const MissChances local_misses = local_miss_chances(work);
  const double constant_misses = constant_miss_share(work.counts);
  std::vector<RequestTiming> timings;
  timings.reserve(misses.size());
  for (const auto& [traffic, missed] : std::views::zip(work.counts.traffic, misses)) {
    const Step& step = code.steps()[traffic.step];
    const StepCount& count = work.counts.steps[traffic.step];
    if (traffic.space == Space::global) {
      timings.push_back(
          time_global(step, traffic, count.warps, work.locality[traffic.step], missed));
    } else if (traffic.space == Space::shared) {
      timings.push_back(time_shared(step, traffic));
      const std::size_t source = timings.size() - 2;  // if it is a copy, and read anything
      if (step.fills_by_sector && timings.size() > 1 &&
          work.counts.traffic[source].step == traffic.step) {
        timings[source].demand.add(
            demand_of_split_sectors(work.counts.traffic[source], traffic, misses[source]));
      }
    } else if (traffic.space == Space::constant) {
      timings.push_back(time_constant(traffic, constant_misses));
    } else {
      // ptxas may have moved the array into registers after all.
      timings.push_back(count.machine_ops > 0 ? time_local(traffic, local_misses)
                                              : RequestTiming{});
    }
  }
  add_turnarounds(timings, work.counts.traffic);
  return timings;
}

}  // namespace gpulab::sim::model
