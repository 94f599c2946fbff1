#include "sim/engine/worker.h"

#include <algorithm>
#include <cstring>

#include "sim/checks/history.h"
#include "sim/engine/memory_state.h"
#include "sim/engine/presets.h"

namespace gpulab::sim {

Warp::Warp(Worker& worker, Block& block, unsigned index)
    : registers(worker.program.register_bytes),
      bindings(worker.sites.bindings()),
      shadows(worker.program.register_bytes),
      worker(worker),
      block(&block),
      index(index) {
  const std::uint64_t threads = worker.launch.block.count() - thread(0);
  launched = threads >= kWarpSize ? kAllLanes : lane_bit(threads) - 1;
  order.block = &block.order;
  fill_launch_presets(*this);
}

Witness Warp::witness(const Op& op, unsigned lane) const {
  return {&worker.scene, op.detail->instruction, block->order.block, thread(lane)};
}

CallStack& Warp::stack(unsigned lane) {
  stacks.resize(kWarpSize);
  if (stacks[lane].size() == 0) stacks[lane].push(worker.program.routines.front());
  return stacks[lane];
}

Block::Block(Worker& worker) : worker(worker) {
  const Launch& launch = worker.launch;
  for (const SharedVariable& variable : worker.program.shared) {
    const bool dynamic = shared.empty();
    // Keeping a static array's offset keeps the alignment that it has on the chip.
    const Address address =
        kSharedWindow + stretch_address(shared.size()) + (dynamic ? 0 : variable.chip_offset);
    Region& region = shared.emplace_back(ir::Space::shared, address,
                                         dynamic ? launch.dynamic_shared_bytes : variable.size);
    region.chip_address = variable.chip_offset;
    region.name = variable.name;
    region.sized_by_launch = dynamic;
    region.history.deferred = ZeroedArray<History::DeferredRead>(History::kMostDeferred);
  }
  const std::uint64_t count = (launch.block.count() + kWarpSize - 1) / kWarpSize;
  warps.reserve(count);
  for (unsigned index = 0; index < count; ++index) {
    const auto& sample = worker.options.sample;
    if (!sample || has_lane(sample->warps, index)) warps.emplace_back(worker, *this, index);
  }
}

void Block::start(std::uint64_t block) {
  worker.ordering.start(order, block);
  position = worker.launch.grid.position_of(block);
  phase = instructions = 0;
  tracers.clear();
  for (Observer* observer : worker.options.observers) {
    if (observer->traces(block)) tracers.push_back(observer);
  }
  for (std::size_t i = 0; i < shared.size(); ++i) {
    Region& region = shared[i];
    if (worker.program.shared[i].is_reserved) {
      region.set_shadows(0, region.size, kDefined);
      continue;
    }
    region.unset_all();
    region.history.watched = worker.checking && !region.history.has_race;
    region.history.has_atomics = false;
    history::pass_barrier(region.history);
  }
  for (Warp& warp : warps) {
    warp.alive = warp.alive_at_barrier = warp.launched;
    warp.ever_stored = warp.stored_since_barrier = warp.impatience = 0;
    warp.groups.assign(1, {worker.program.routines.front().entry, warp.launched});
    warp.shadows.clear_below(worker.program.register_bytes);
    warp.traced = !tracers.empty();
    warp.last_draw = {};
    warp.copies.clear();
    for (CallStack& stack : warp.stacks) stack.clear();
    fill_block_presets(warp);
  }
}

void Block::record_deferred_reads() {
  for (Region& region : shared) {
    history::record_deferred_reads(region, 0, region.size, order.barrier);
  }
}

Worker::Worker(const Launch& launch, Memory& memory, Findings& findings,
               const LaunchOptions& options)
    : sites(*launch.kernel->program, options.observers),
      meter(*launch.kernel->program, options),
      ordering(memory.state().clock),
      checking(!options.sample),
      polled(launch.kernel->program->sites.size()),
      launch(launch),
      program(*launch.kernel->program),
      options(options),
      memory(memory),
      findings(findings),
      origins(memory.state().origins),
      scene{launch.kernel->module, launch.kernel->name, launch.grid, launch.block,
            launch.launched_at},
      races(scene, program.site_instructions, ordering, origins),
      parameters_(ir::Space::param, kParameterWindow + stretch_address(0),
                  launch.kernel->parameter_bytes) {
  std::copy_n(launch.parameters.data(), std::min(launch.parameters.size(), parameters_.size),
              parameters_.data);
  parameters_.set_shadows(0, parameters_.size, kDefined);
  for (const Address variable : program.written.variables) written_.insert(memory.find(variable));
  for (const std::size_t offset : program.written.parameter_offsets) {
    Address pointer = 0;
    if (offset > parameters_.size || parameters_.size - offset < sizeof pointer) continue;
    std::memcpy(&pointer, parameters_.data + offset, sizeof pointer);
    written_.insert(memory.find(pointer));
  }
}

Region* Worker::find_region(Block& block, Address address) {
  if (window_of(address) == kSharedWindow) {
    return stretch_of(address) < block.shared.size() ? &block.shared[stretch_of(address)] : nullptr;
  }
  if (window_of(address) == kParameterWindow) return &parameters_;
  const Allocation* allocation = memory.find(address);
  if (allocation == nullptr || allocation->freed_at) return nullptr;
  if (allocation->region->prepared_at != ordering.launch_start()) prepare(*allocation);
  return allocation->region.get();
}

void Worker::prepare(const Allocation& allocation) const {
  Region& region = *allocation.region;
  region.prepared_at = ordering.launch_start();
  region.data = allocation.data;
  region.name = allocation.name;
  region.allocated_at = allocation.allocated_at;
  region.host_sees =
      allocation.residence == Residence::managed || allocation.residence == Residence::pinned;
  region.history.has_atomics = false;
  region.history.watched = checking && is_writable(region) &&
                           (program.written.anywhere || written_.contains(&allocation));
}

void Worker::report(Finding finding) {
  if (!checking) return;
  if (finding.severity == Severity::error && options.stops_soon_after_error) meter.wind_down();
  findings.add(std::move(finding));
}

void Worker::halt(Fault fault, Finding finding) {
  report(std::move(finding));
  throw Halt{checking ? fault : Fault::none};
}

}  // namespace gpulab::sim
