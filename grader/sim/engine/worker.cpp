#include "sim/engine/worker.h"

#include <algorithm>

#include "sim/engine/presets.h"
#include "sim/memory/memory_state.h"

namespace gpulab::sim {

void run_on_each_warp(const Op& op, Gang gang) {
  for (Warp& warp : gang) op.run(op, warp);
}

void run_as_gang_of_one(const Op& op, Warp& warp) { op.detail->for_gangs(op, gang_of(warp)); }

Warp::Warp(Worker& worker, Block& block, unsigned index, std::span<std::byte> registers)
    : registers(registers),
      index(index),
      worker(worker),
      block(&block),
      shadows(worker.program.register_bytes, worker.tainted),
      order(block.watched.order.warps[index]),
      stack(worker.program.routines.front()) {
  const std::uint64_t threads = worker.launch.block.count() - thread(0);
  launched = threads >= kWarpSize ? kAllLanes : lane_bit(threads) - 1;
  fill_launch_presets(*this);
}

Block::Block(Worker& worker) : worker(worker) {
  const Launch& launch = worker.launch;
  for (const SharedVariable& variable : worker.program.shared) {
    const bool dynamic = shared.empty();
    // The low bits are as on the chip, for alignment, swizzles and matrix descriptors.
    const Address address = kSharedWindow + stretch_address(shared.size()) + variable.chip_offset;
    Region& region = shared.emplace_back(Space::shared, address,
                                         dynamic ? launch.dynamic_shared_bytes : variable.size);
    region.chip_address = variable.chip_offset;
    region.name = variable.name;
    region.sized_by_launch = dynamic;
    region.is_distributed = worker.program.accesses.span_clusters();
    if (worker.isolation != nullptr && worker.isolation->screen.covers_shared()) continue;
    if (region.size == 0) continue;
    region.history.deferred = ZeroedArray<History::DeferredRead>(History::kMostDeferred);
  }
  for (std::size_t i = 0; i < shared.size(); ++i) {
    if (!worker.program.shared[i].is_reserved) watched.shared.push_back(&shared[i]);
  }
  const std::uint64_t count = (launch.block.count() + kWarpSize - 1) / kWarpSize;
  watched.order.warps.resize(count);
  warps.reserve(count);
  // With an odd number of rows, the warps' copies of a register do not crowd one set of the cache.
  const std::size_t rows = worker.program.register_bytes / kRowBytes | 1;
  registers.resize(count * rows);
  for (unsigned index = 0; index < count; ++index) {
    const Warp& warp = warps.emplace_back(
        worker, *this, index, std::as_writable_bytes(std::span(&registers[index * rows], rows)));
    warp.order = {.block = &watched.order, .index = index, .launched = warp.launched};
  }
}

void Block::complete_length(const Warp& warp) {
  if (!lengths_reach) return;
  const std::uint64_t now = worker.meter.executed();
  lengths.add(lane_bit(warp.index), now - std::exchange(*lengths_reach, now));
}

void Block::start(std::uint64_t block) {
  worker.events.block_starts(watched, block);
  position = worker.launch.grid.position_of(block);
  instructions = 0;
  lengths = {};
  lengths_reach.reset();
  for (std::size_t i = 0; i < shared.size(); ++i) {
    if (worker.program.shared[i].is_reserved) {
      shared[i].set_shadows(0, shared[i].size, kDefined);
    } else {
      shared[i].unset_all();
    }
  }
  barriers = {};
  async_work.reset();
  live = held = 0;
  turns.clear();
  for (Warp& warp : warps) {
    if (worker.options.sample && !has_lane(worker.options.sample->warps, warp.index)) continue;
    live |= lane_bit(warp.index);
    turns.push_back(warp.index);
    warp.alive = warp.alive_at_barrier = warp.launched;
    warp.ever_stored = warp.stored_since_barrier = 0;
    warp.groups.assign(1, {worker.program.routines.front().entry, warp.launched});
    warp.shadows.clear_below(worker.program.register_bytes);
    warp.traced = !watched.tracers.empty();
    if (warp.waits.poll != nullptr) warp.waits = {};
    warp.copies.clear();
    warp.stack.clear();
  }
  fill_block_presets(*this);
}

Worker::Worker(const Launch& launch, Memory& memory, Findings& findings,
               const LaunchOptions& options, Isolation* isolation)
    : launch(launch),
      program(*launch.kernel->program),
      options(options),
      memory(memory),
      findings(findings),
      checking(!options.sample),
      isolation(isolation),
      tainted(program.register_bytes),
      events(program.accesses,
             {*launch.kernel->module,
              {launch.kernel->name, launch.grid, launch.block, launch.launched_at},
              isolation != nullptr ? isolation->origins : memory.state().origins,
              {program.analyses, launch.parameters, memory}},
             isolation != nullptr ? isolation->time : memory.state().time, options.observers,
             checking, isolation != nullptr ? &isolation->screen : nullptr),
      sites(launch, events),
      meter(program, options),
      parameters_(Space::param, kParameterWindow + stretch_address(0),
                  launch.kernel->parameter_bytes),
      usage_(launch, memory) {
  std::copy_n(launch.parameters.data(), std::min(launch.parameters.size(), parameters_.size),
              parameters_.data);
  parameters_.set_shadows(0, parameters_.size, kDefined);
  if (launch.grid_barrier != 0)
    events.add_grid_barrier(launch.grid_barrier + kWordBytes, launch.grid.count());
}

Region* Worker::find_region(Block& block, Address address, AccessKind kind) {
  if (window_of(address) == kSharedWindow) {
    return stretch_of(address) < block.shared.size() ? &block.shared[stretch_of(address)] : nullptr;
  }
  if (window_of(address) == kParameterWindow) return &parameters_;
  Allocation* const allocation = memory.reach(address);
  if (allocation == nullptr || allocation->freed_at) return nullptr;
  note_use({allocation, kind != AccessKind::store, kind != AccessKind::load});
  if (isolation != nullptr) return &isolation->view_of(*allocation);
  if (!events.has_met(*allocation->region)) prepare(*allocation);
  return allocation->region.get();
}

void Worker::note_use(const AllocationUse& use) {
  const auto address_of = [](const AllocationUse& one) { return one.allocation->address; };
  auto place = std::ranges::lower_bound(result.uses, address_of(use), {}, address_of);
  if (place == result.uses.end() || place->allocation != use.allocation) {
    place = result.uses.insert(place, use);
  }
  place->was_read |= use.was_read;
  place->was_written |= use.was_written;
}

void Worker::prepare(const Allocation& allocation) const {
  Region& region = *allocation.region;
  take_description(region, allocation);
  region.backup = {};  // to make room for the history
  events.meet(region, usage_.of(allocation).writes());
}

void Worker::report(const ThreadAt& thread, Fault::Facts facts) {
  if (!checking) return;
  must_be_careful();
  Finding finding = describe(reporter().fault(thread, std::move(facts)));
  if (finding.severity == Severity::error && options.stops_soon_after_error) meter.wind_down();
  findings.add(std::move(finding));
}

void Worker::halt(Stop stop, const ThreadAt& thread, Fault::Facts facts) {
  report(thread, std::move(facts));
  throw Halt{checking ? stop : Stop::none};
}

}  // namespace gpulab::sim
