#include "sim/engine/ops/request.h"

#include "sim/engine/ops/careful_access.h"

namespace gpulab::sim {
namespace {

// The chip maps memory in pages of 2 MiB, so a nearer overrun does not fault.
constexpr Address kUnnoticedOverrun = Address{2} << 20;

[[noreturn]] void stop_at_unmapped(Worker& worker, const BadAccess& access) {
  const Allocation* const freed = worker.memory.find(access.address);
  worker.halt(Fault::illegal_address,
              freed != nullptr && freed->freed_at
                  ? describe_use_after_free(access, freed->name, *freed->freed_at)
                  : describe_wild_pointer(access));
}

}  // namespace

Region* region_for(Warp& warp, unsigned lane, Address address) {
  if (window_of(address) == kLocalWindow) return warp.stack(lane).find(address);
  return warp.worker.find_region(*warp.block, address);
}

void trace(const Warp& warp, const WarpAccess& access) {
  if (access.space != ir::Space::global) return;
  const Block& block = *warp.block;
  for (Observer* tracer : block.tracers)
    tracer->trace(access, block.order.block, warp.index, block.phase);
}

Request::Request(const Op& op, Warp& warp)
    : op_(op),
      warp_(warp),
      site_(warp.worker.program.sites[op.mode]),
      addresses_(addresses_of(op, warp)),
      suspect_(warp.shadows.tainted(op.slots[0])),
      seen_{.instruction = site_.instruction, .kind = site_.kind, .bytes = site_.lane_bytes()} {
  if (suspect_ != 0) report_use(op, warp, op.slots[0], "is used as an index or a pointer");
}

Place Request::locate_unusual(unsigned lane, unsigned bytes) {
  if (has_lane(suspect_, lane)) return {.shadow = shadow_in_use(op_, warp_, op_.slots[0], lane)};
  const Address address = addresses_[lane];
  Region* const region = region_for(warp_, lane, address);
  const bool writes = site_.kind != AccessKind::load;
  const bool aligned = (address & (site_.lane_bytes() - 1)) == 0;
  if (region != nullptr && aligned && region->contains(address, bytes) &&
      (!writes || is_writable(*region))) {
    if (region->space != ir::Space::local) last_ = region;  // there each lane has its own
    return place_in(*region, lane);
  }
  return refuse(region, lane, bytes);
}

Place Request::refuse(Region* region, unsigned lane, unsigned bytes) {
  Worker& worker = warp_.worker;
  const Address address = addresses_[lane];
  const bool writes = site_.kind != AccessKind::load;
  BadAccess access{warp_.witness(op_, lane), address, bytes, writes};
  access.witness.instruction = site_.instruction;
  // A sampled run works on made-up data, and carries on whatever that leads to.
  if (!worker.checking && (region == nullptr || !region->contains(address, bytes))) return {};
  if (region == nullptr || (writes && !is_writable(*region))) stop_at_unmapped(worker, access);
  if ((address & (site_.lane_bytes() - 1)) != 0) {
    access.bytes = site_.lane_bytes();
    worker.halt(Fault::misaligned_address, describe_misalignment(access, *region));
  }
  return {.shadow = report_overrun(access, *region)};
}

Shadow Request::report_overrun(const BadAccess& access, Region& region) {
  Worker& worker = warp_.worker;
  if (!access.writes && region.written_outside) return kDefined;
  region.written_outside |= access.writes && region.space == ir::Space::shared;
  const auto describe = [&] { return describe_overrun(access, region); };
  if (!access.writes && (region.space != ir::Space::global || !site_.remembered)) {
    return worker.origins.intern(Cause::overrun, access.witness, region.address, describe);
  }
  const bool far =
      access.address + kUnnoticedOverrun - region.address > region.size + 2 * kUnnoticedOverrun;
  if (far) worker.halt(Fault::illegal_address, describe());
  if (worker.is_first(&site_, -1)) worker.report(describe());
  return kDefined;
}

void Request::finish() {
  if (!site_.counted) return;
  for (std::size_t space = 0; space < lanes_by_space_.size(); ++space) {
    if (lanes_by_space_[space] == 0) continue;
    seen_.space = static_cast<ir::Space>(space);
    seen_.lanes = lanes_by_space_[space];
    warp_.worker.sites.tally(seen_, 1);
    trace(warp_, seen_);
  }
}

}  // namespace gpulab::sim
