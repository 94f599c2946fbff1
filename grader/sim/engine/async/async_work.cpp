#include "sim/engine/async/async_work.h"

#include "sim/engine/ops/request.h"

namespace gpulab::sim {
namespace {

// Beyond this, the oldest is no longer checked.
constexpr std::size_t kMostInGroups = 1024;

fault::Async work_of(const Flight& flight) {
  return flight.issuer.instruction->opcode == ir::Opcode::wgmma ? fault::Async::product
                                                                : fault::Async::copy;
}

Element element_of(const Region& region, const Intruder& intruder) {
  return element_at(region, region.address + intruder.offset, *intruder.thread.instruction);
}

// PTX wants the fence on a path from each store to the read. Any one in between is taken as such.
void check_proxy_fence(const Flight& flight, Warp& warp, const AsyncChecks& checks,
                       Region& region) {
  Worker& worker = warp.worker;
  const Epoch fence =
      std::max(async_work_of(*warp.block).proxy_fence, warp.block->watched.order.start);
  const std::optional<Intruder> store = checks.find_store_since(fence, region, flight.stretches);
  if (!store || !worker.is_first(store->thread.instruction, -2)) return;
  worker.report(flight.issuer, fault::NoProxyFence{element_of(region, *store), work_of(flight),
                                                   worker.reporter().witness(store->thread)});
}

}  // namespace

AsyncWork& async_work_of(Block& block) {
  if (block.async_work == nullptr) block.async_work = std::make_shared<AsyncWork>();
  return *block.async_work;
}

Shadow begin_flight(Flight& flight, Warp& warp, unsigned lane, Region& region) {
  Worker& worker = warp.worker;
  if (!worker.checking) return kDefined;
  // The screen cannot tell what came between a flight's start and its end.
  if (screens_shared(worker)) throw Doubt{Doubt::shared_history};
  if (flight.kind == AccessKind::atomic ||
      (region.global_screen != nullptr && region.global_screen->has_tags())) {
    worker.must_be_careful();
  }
  AsyncChecks checks(worker.events, warp.order, lane, flight.access);
  const Shadow shadow = checks.check(region, flight.stretches, flight.kind);
  if (flight.kind == AccessKind::load && region.space == Space::shared && shadow == kDefined) {
    check_proxy_fence(flight, warp, checks, region);
  }
  flight.began = AsyncChecks::tick(worker.events);
  return shadow;
}

void end_flight(const Flight& flight, Warp& warp, unsigned lane) {
  Worker& worker = warp.worker;
  if (flight.stretches.empty()) return;
  Region* const region = worker.find_region(*flight.owner, flight.object, flight.kind);
  if (region == nullptr || !region->history.watched) return;
  AsyncChecks checks(worker.events, warp.order, lane, flight.access);
  const bool writes = flight.kind != AccessKind::load;
  const auto intruder = checks.find_since(flight.began, *region, flight.stretches, flight.kind);
  if (intruder && worker.is_first(intruder->thread.instruction, -3)) {
    worker.report(
        intruder->thread,
        fault::EarlyAccess{element_of(*region, *intruder), work_of(flight),
                           worker.reporter().witness(flight.issuer), intruder->writes, !writes});
  }
  // Threads that race with the record would only repeat that finding.
  if (!intruder) checks.record(*region, flight.stretches, writes);
}

void add_to_open_group(Groups& groups, Flight flight, const Worker& worker) {
  if (!worker.checking) return;
  if (groups.members.size() == kMostInGroups) groups.members.pop_front();
  groups.members.push_back({std::move(flight), groups.committed});
}

void wait_for_groups(Groups& groups, std::uint32_t newest, Warp& warp, unsigned lane) {
  while (!groups.members.empty() && groups.committed - groups.members.front().group > newest) {
    end_flight(groups.members.front().flight, warp, lane);
    groups.members.pop_front();
  }
}

void count_flight(const Flight& flight, Warp& warp, const Region& region) {
  constexpr unsigned kLaneBytes = 16;
  WarpAccess request{flight.issuer.instruction, region.space, flight.kind, kLaneBytes};
  unsigned lanes = 0;
  const auto send = [&] {
    request.lanes = kAllLanes >> (kWarpSize - std::exchange(lanes, 0));
    Events::trace(request, warp.block->watched, warp.index);
    shift_to_first_line(request, region);
    warp.worker.events.tally(request, 1);
  };
  for (const Stretch stretch : flight.stretches) {
    for (std::size_t done = 0; done < stretch.bytes; done += kLaneBytes) {
      request.addresses[lanes++] = region.chip_address + stretch.offset + done;
      if (lanes == kWarpSize) send();
    }
  }
  if (lanes != 0) send();
}

void append_stretch(std::vector<Stretch>& stretches, Stretch stretch) {
  if (!stretches.empty() && stretches.back().offset + stretches.back().bytes == stretch.offset) {
    stretches.back().bytes += stretch.bytes;
  } else if (stretch.bytes != 0) {
    stretches.push_back(stretch);
  }
}

}  // namespace gpulab::sim
