#include "sim/model/tally.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "chip/chip.h"
#include "sim/memory/texture_objects.h"

namespace gpulab::sim::model {
namespace {

constexpr unsigned kTextureUnits = 4;  // of an SM, each of which takes a sample a cycle
constexpr std::uint64_t kStretches = 32;
constexpr std::size_t kSpaces = static_cast<std::size_t>(Space::param) + 1;

void add_cost(Traffic& traffic, const RequestCost& cost, double times) {
  traffic.requests += times;
  traffic.wavefronts += times * cost.wavefronts;
  traffic.ideal_wavefronts += times * cost.ideal_wavefronts;
  traffic.data_cycles += times * cost.data_cycles;
  traffic.tag_cycles += times * cost.tag_cycles;
  traffic.sectors += times * cost.sectors;
  traffic.ideal_sectors += times * cost.ideal_sectors;
  traffic.lines += times * cost.lines;
}

// Of equally costly requests the fullest is kept, and then that with the lowest offsets, so that
// the order in which they come does not matter.
[[gnu::noinline]] void keep_if_costliest(AccessSample& kept, const AccessSample& sample) {
  const auto rank = [](const AccessSample& one) {
    return std::tuple(one.cost - one.ideal, one.cost, one.lanes);
  };
  if (rank(sample) > rank(kept) ||
      (rank(sample) == rank(kept) &&
       std::tie(sample.offsets, sample.object) < std::tie(kept.offsets, kept.object))) {
    kept = sample;
  }
}

void keep_if_costliest(Traffic& traffic, const WarpAccess& access, const Allocation* allocation,
                       unsigned cost, unsigned ideal) {
  AccessSample& kept = traffic.costliest;
  const auto order = std::tuple(cost - ideal, cost, access.lanes) <=>
                     std::tuple(kept.cost - kept.ideal, kept.cost, kept.lanes);
  if (std::is_lt(order)) return;
  const Address start = allocation != nullptr ? allocation->address : 0;
  const auto offset_of = [&](unsigned lane) {
    return (access.addresses[lane] - start) & ~Address{traffic.lane_bytes - 1};
  };
  for (const unsigned lane : EachLane{std::is_eq(order) ? access.lanes : 0}) {
    if (offset_of(lane) > kept.offsets[lane]) return;
    if (offset_of(lane) < kept.offsets[lane]) break;
  }
  AccessSample sample{.is_shared = access.space == Space::shared,
                      .is_store = access.kind != AccessKind::load,
                      .bytes = traffic.lane_bytes,
                      .lanes = access.lanes,
                      .object = allocation != nullptr ? allocation->name : "",
                      .cost = cost,
                      .ideal = ideal};
  for (const unsigned lane : EachLane{access.lanes}) sample.offsets[lane] = offset_of(lane);
  keep_if_costliest(kept, sample);
}

void keep_lowest(const Allocation*& kept, const Allocation* other) {
  if (other != nullptr && (kept == nullptr || other->address < kept->address)) kept = other;
}

constexpr std::array kSumsOfRequests{&Traffic::requests,         &Traffic::wavefronts,
                                     &Traffic::ideal_wavefronts, &Traffic::data_cycles,
                                     &Traffic::tag_cycles,       &Traffic::sectors,
                                     &Traffic::ideal_sectors,    &Traffic::lines,
                                     &Traffic::rounds,           &Traffic::atomic_conflicts};
constexpr std::array kSumsOfLanes{&Traffic::lanes, &Traffic::bytes, &Traffic::managed_bytes,
                                  &Traffic::pinned_bytes};

// The constant cache broadcasts, and serves different addresses in turn.
[[gnu::noinline]] void add_constant(Traffic& traffic, const WarpAccess& access, double times) {
  const Footprint footprint(access);
  const unsigned addresses = footprint.distinct_bytes() / std::max(access.bytes, 4U);
  traffic.requests += times;
  traffic.rounds += times * addresses;
  for (const Footprint::Line& line : footprint) {
    const Address start = line.number * kLineBytes;
    traffic.extent.include({start + Address{4} * std::countr_zero(line.words),
                            start + Address{4} * std::bit_width(line.words)});
  }
}

// A warp's frames are interleaved: a line holds the same word of each, and a sector that of eight.
[[gnu::noinline]] void add_local(Traffic& traffic, const WarpAccess& access, double times) {
  constexpr unsigned kSectorLanes = kSectorBytes / 4;
  unsigned sectors = 0;
  for (const unsigned lane : EachLane{access.lanes}) {
    bool is_new = true;
    for (unsigned other = lane; is_new && other-- > lane / kSectorLanes * kSectorLanes;) {
      is_new = !has_lane(access.lanes, other) ||
               access.addresses[other] / 4 != access.addresses[lane] / 4;
    }
    sectors += is_new ? std::max(access.bytes / 4, 1U) : 0;
  }
  const unsigned lines = Footprint(access).distinct_bytes() / 4;
  add_cost(traffic, {.sectors = sectors, .lines = lines, .tag_cycles = (lines + 3) / 4}, times);
}

// PTX has registers without limit, so spills show only in the machine code: as local accesses at
// a step that makes none itself.
void count_spills(const MachineCode& machine, Counts& counts) {
  std::vector<bool> is_local(counts.steps.size());
  for (const Traffic& one : counts.traffic) {
    if (one.space == Space::local) is_local[one.step] = true;
  }
  for (std::size_t i = 0; i < counts.machine_blocks.size(); ++i) {
    for (std::size_t at = machine.blocks()[i].begin; at < machine.blocks()[i].end; ++at) {
      const Op& op = machine.ops()[at];
      StepCount& step = counts.steps[op.step];
      if (!op.is_local || is_local[op.step] || step.warps == 0) continue;
      step.spill_bytes += counts.machine_blocks[i] * op.bytes * step.lanes / step.warps;
    }
  }
}

// The simulator runs blocks in turn, so the first ones draw most of the tickets. On the chip all
// share them, but no job can be divided.
GridStretch shared_out(GridStretch grid) {
  const double mean = grid.instructions / std::max(1.0, grid.warps);
  grid.longest_warps = mean * grid.blocks;
  grid.longest_warp = std::max(mean, grid.longest_warp);
  grid.busiest_block = grid.instructions / std::max(1.0, grid.blocks);
  return grid;
}

}  // namespace

void Traffic::scale_requests(double factor) {
  for (const auto sum : kSumsOfRequests) this->*sum *= factor;
}

void Traffic::include(const Traffic& other) {
  for (const auto sum : kSumsOfRequests) this->*sum += other.*sum;
  for (const auto sum : kSumsOfLanes) this->*sum += other.*sum;
  keep_lowest(allocation, other.allocation);
  extent.include(other.extent);
  keep_if_costliest(costliest, other.costliest);
}

void Counts::scale(double factor) {
  for (StepCount& step : steps) {
    for (double* sum : {&step.warps, &step.lanes, &step.divergent, &step.groups}) *sum *= factor;
  }
  for (Traffic& one : traffic) {
    one.scale_requests(factor);
    for (const auto sum : kSumsOfLanes) one.*sum *= factor;
  }
  idle_threads *= factor;
}

void Counts::follow(const Analysis& analysis) {
  const auto& [code, machine] = analysis;
  std::vector<double> step_runs;
  for (const StepCount& step : steps) step_runs.push_back(step.warps);
  machine_blocks = machine.block_runs(step_runs);
  count_spills(machine, *this);

  std::vector<double> moved(steps.size());  // bytes for each lane
  for (std::size_t i = 0; i < machine_blocks.size(); ++i) {
    for (std::size_t at = machine.blocks()[i].begin; at < machine.blocks()[i].end; ++at) {
      const Op& op = machine.ops()[at];
      if (!machine.is_principal(op)) continue;
      steps[op.step].machine_ops += machine_blocks[i];
      moved[op.step] += machine_blocks[i] * op.bytes;
    }
  }
  for (Traffic& one : traffic) {
    const Step& step = code.steps()[one.step];
    if (step.is_absorbed && one.space == Space::shared) one.bytes = 0;
    if (step.widened_to == 0 || step_runs[one.step] == 0) continue;
    // A wide access may stand for several turns of a loop, but never for more than it holds.
    const double least = one.bytes / one.lanes / step.widened_to;
    const double share =
        std::clamp(moved[one.step] / step.widened_to / step_runs[one.step], least, 1.0);
    one.scale_requests(share);
    if (one.space == Space::shared) one.bytes *= share / least;
  }
}

void GridStretch::include(const GridStretch& other) {
  blocks += other.blocks;
  warps += other.warps;
  instructions += other.instructions;
  longest_warps += other.longest_warps;
  longest_warp = std::max(longest_warp, other.longest_warp);
  busiest_block = std::max(busiest_block, other.busiest_block);
}

Tally::Tally(const Code& code, const Memory& memory, std::uint64_t grid_blocks)
    : code_(code),
      memory_(memory),
      grid_blocks_(grid_blocks),
      slots_(code.steps().size() * kSpaces) {
  counts_.stretches.resize(std::min(grid_blocks, kStretches));
  counts_.steps.resize(code.steps().size());
}

std::unique_ptr<Observer> Tally::twin() const {
  return std::make_unique<Tally>(code_, memory_, grid_blocks_);
}

void Tally::join(Observer& twin) {
  for (const Traffic& one : static_cast<Tally&>(twin).counts_.traffic) {
    traffic_of(one.step, one.space, one.kind, one.lane_bytes).include(one);
  }
  for (std::size_t i = 0; i < counts_.stretches.size(); ++i) {
    counts_.stretches[i].include(static_cast<Tally&>(twin).counts_.stretches[i]);
  }
}

void Tally::block_ends(const BlockLength& block) {
  const std::size_t count = counts_.stretches.size();
  const double along = static_cast<double>(block.index) / static_cast<double>(grid_blocks_);
  const auto all = static_cast<double>(block.instructions);
  const auto longest =
      static_cast<double>(code_.draws_tickets() ? block.longest_job : block.longest_warp);
  counts_
      .stretches[std::min(static_cast<std::size_t>(along * static_cast<double>(count)), count - 1)]
      .include({1, static_cast<double>(block.warps), all, longest, longest, all});
}

Traffic& Tally::traffic_of(std::size_t step, Space space, AccessKind kind, unsigned bytes) {
  std::uint32_t& slot = slots_[step * kSpaces + static_cast<std::size_t>(space)];
  if (slot == 0) {
    counts_.traffic.push_back(
        {step, space, kind, std::max({bytes, code_.steps()[step].widened_to, 1U})});
    slot = static_cast<std::uint32_t>(counts_.traffic.size());
  }
  return counts_.traffic[slot - 1];
}

// Not for its vectors, but for the quicker work on bits that comes with them.
struct Tally::AddRequest {
  template <VectorUnit>
  static void run(Tally& tally, const WarpAccess& access, double times) {
    Traffic& traffic = tally.traffic_of(tally.code_.index_of(access.instruction), access.space,
                                        access.kind, access.bytes);
    const double lanes = times * std::popcount(access.lanes);
    traffic.lanes += lanes;
    traffic.bytes += lanes * access.bytes;
    if (access.space == Space::shared) {
      tally.add_shared(traffic, access, times);
    } else if (access.space == Space::global) {
      tally.add_global(traffic, access, times);
    } else if (access.space == Space::constant) {
      add_constant(traffic, access, times);
    } else {
      add_local(traffic, access, times);
    }
  }
};

void Tally::tally(const WarpAccess& access, std::uint64_t times) {
  if (access.lanes == 0) return;
  const auto repeats = static_cast<double>(static_cast<std::int64_t>(times));
  if (has_avx2_) {
    pass_on<VectorUnit::avx2, AddRequest, Tally&, const WarpAccess&>(*this, access, repeats);
  } else {
    AddRequest::run<VectorUnit::portable>(*this, access, repeats);
  }
}

void Tally::add_shared(Traffic& traffic, const WarpAccess& access, double times) const {
  const Step& step = code_.steps()[traffic.step];
  if (step.is_absorbed) return;
  if (access.kind != AccessKind::atomic) {
    RequestCost cost = shared_cost(access, traffic.lane_bytes);
    if (step.fills_by_sector) cost.sectors = global_cost(access, traffic.lane_bytes).sectors;
    add_cost(traffic, cost, times);
    keep_if_costliest(traffic, access, nullptr, cost.wavefronts, cost.ideal_wavefronts);
    return;
  }
  // In turns, until `finish`: sums of whole numbers come out the same in any order.
  traffic.requests += times;
  unsigned turns = step.counts_lanes ? shared_cost(access, traffic.lane_bytes).wavefronts
                                     : most_lanes_on_a_bank(access);
  if (step.needs_swap_loop) traffic.rounds += times * most_lanes_on_an_address(access);
  if (step.is_combined) turns = 1;
  traffic.data_cycles += times * turns;
  traffic.atomic_conflicts += times * (turns - 1);
}

void Tally::add_global(Traffic& traffic, const WarpAccess& access, double times) const {
  const Address address = access.addresses[first_lane(access.lanes)];
  const Allocation* allocation = traffic.allocation;
  if (allocation == nullptr || !allocation->contains(address, 1)) {
    allocation = memory_.reach(address);
    keep_lowest(traffic.allocation, allocation);
  }
  if (allocation != nullptr && allocation->residence != Residence::device) {
    const double bytes = times * std::popcount(access.lanes) * access.bytes;
    if (allocation->residence == Residence::managed) traffic.managed_bytes += bytes;
    if (allocation->residence == Residence::pinned) traffic.pinned_bytes += bytes;
  }
  if (code_.steps()[traffic.step].is_absorbed) return;
  RequestCost cost = global_cost(access, traffic.lane_bytes);
  // The chip tiles an array, so the order of its rows says nothing of what is wasted.
  if (allocation != nullptr && is_cuda_array(allocation->residence))
    cost.ideal_sectors = cost.sectors;
  // The host's addresses change from run to run, so they must not pick the banks of tags.
  if (allocation != nullptr && allocation->residence == Residence::pinned)
    cost.tag_cycles = (cost.lines + 3) / 4;
  add_cost(traffic, cost, times);
  if (access.kind != AccessKind::atomic) {
    keep_if_costliest(traffic, access, allocation, cost.sectors, cost.ideal_sectors);
  } else {
    traffic.atomic_conflicts += times * (std::popcount(access.lanes) - cost.addresses);
  }
}

void Tally::add(const Profile& profile) {
  for (const auto& [instruction, count] : profile.instructions) {
    StepCount& sum = counts_.steps[code_.index_of(instruction)];
    sum.warps += static_cast<double>(count.warps);
    sum.lanes += static_cast<double>(count.lanes);
    sum.divergent += static_cast<double>(count.divergent);
    sum.groups += static_cast<double>(count.groups);
  }
  counts_.idle_threads += static_cast<double>(profile.idle_threads);
  instructions_ += static_cast<double>(profile.warp_instructions);
  blocks_ += static_cast<double>(profile.blocks);
  busiest_block_ =
      std::max(busiest_block_, static_cast<double>(profile.busiest_block_instructions));
}

Counts Tally::finish() && {
  GridStretch grid;
  for (const GridStretch& stretch : counts_.stretches) grid.include(stretch);
  if (code_.draws_tickets()) {
    grid = shared_out(grid);
    counts_.stretches = {grid};
  } else if (instructions_ > 0) {
    counts_.imbalance = std::max(1.0, busiest_block_ * blocks_ / instructions_);
  }
  counts_.longest_warp = grid.longest_warp;
  for (Traffic& one : counts_.traffic) {
    const ir::Opcode opcode = code_.steps()[one.step].instruction->opcode;
    if (opcode == ir::Opcode::tex || opcode == ir::Opcode::tld4) {
      one.tag_cycles =
          std::max(one.tag_cycles, counts_.steps[one.step].warps * kWarpSize / kTextureUnits);
    }
    if (one.space != Space::shared || one.kind != AccessKind::atomic) continue;
    one.data_cycles *= code_.steps()[one.step].needs_swap_loop ? chip().shared_swap_cycles
                                                               : chip().shared_atomic_cycles;
  }
  std::sort(counts_.traffic.begin(), counts_.traffic.end(), [](const Traffic& a, const Traffic& b) {
    return std::tie(a.step, a.space) < std::tie(b.step, b.space);
  });
  return std::move(counts_);
}

}  // namespace gpulab::sim::model
