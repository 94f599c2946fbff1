// Atomics on defined values within one object.
#include <cstring>

#include "sim/engine/ops/quick_access.h"

namespace gpulab::sim {
namespace {

// Returns whether any value changed.
template <class Element>
[[gnu::noinline]] bool update_with_history(const Op& op, Warp& warp, const Binding& binding) {
  Region& region = *binding.region;
  const Site& site = *binding.site;
  Events& events = warp.worker.events;
  const bool only_counts = !site.compares && events.begin_counting(warp.order, region, binding.begin,
                                                                   binding.span, site.access);
  const auto* const a = warp.lanes<Stored<Element>>(op.slots[1]);
  const auto* const b = warp.lanes<Stored<Element>>(op.slots[2]);
  auto* const olds =
      op.detail->outputs.empty() ? nullptr : warp.lanes<Stored<Element>>(op.slots[3]);
  bool changed = false;
  for (const unsigned lane : EachLane{binding.pattern->lanes}) {
    const std::size_t offset = binding.begin + binding.pattern->offsets[lane];
    Element old;
    std::memcpy(&old, region.data + offset, sizeof old);
    const Element value = site.combine.of_one(old, a[lane], b[lane]);
    const Touch touch = warp.touch(site, lane, region, offset, sizeof old);
    if (!only_counts || !events.try_count(touch)) {
      events.access(as_atomic(touch, warp, site, old, a[lane]));
    }
    std::memcpy(region.data + offset, &value, sizeof value);
    if (olds != nullptr) olds[lane] = old;
    changed |= value != old;
  }
  return changed;
}

[[gnu::noinline]] void queue_atomics(const Op& op, const Warp& warp, const Binding& binding) {
  Isolation& isolation = *warp.worker.isolation;
  const Site& site = *binding.site;
  std::byte* const lowest = binding.region->data + binding.begin;
  for (const unsigned lane : EachLane{binding.pattern->lanes}) {
    isolation.batch.atomics.emplace_back(lowest + binding.pattern->offsets[lane],
                                         warp.value(op.slots[1], lane, site.element_bytes == 8),
                                         site.combine.of_one, site.element_bytes);
  }
  if (isolation.batch.atomics.size() >= AtomicBatch::kMostHeld) isolation.hand_in_atomics();
}

template <class Element>
class AtomicServer {
 public:
  AtomicServer(const Op& op, const Site& site, Worker& worker)
      : op_(op), site_(site), worker_(worker) {}

  template <VectorUnit kUnit>
  bool serve(Warp& warp, Binding& binding) const {
    Region& region = *binding.region;
    screen_request<kUnit, AccessKind::atomic>(worker_, warp, binding);
    if (region.undefined_bytes != 0 && !run_on<kUnit, IsDefined<Element>>(std::as_const(binding))) {
      return false;
    }
    bool changed = true;
    if (!is_screened(region)) {
      changed = update_with_history<Element>(op_, warp, binding);
    } else if (region.space == Space::global && worker_.isolation->hand_in_atomics) {
      queue_atomics(op_, warp, binding);
    } else {
      changed = site_.combine.of_warp(
          region.data + binding.begin, *binding.pattern, warp.lanes<std::byte>(op_.slots[1]),
          warp.lanes<std::byte>(op_.slots[2]),
          op_.detail->outputs.empty() ? nullptr : warp.lanes<std::byte>(op_.slots[3]));
      // As a queued one must, so that a warp's waits do not depend on the number of workers.
      changed |= region.space == Space::global && op_.detail->outputs.empty();
    }
    count_request(warp, binding, sizeof(Element));
    warp.note_store(op_, changed);
    return true;
  }

  void serve_otherwise(Warp& warp) const { careful_atomic(op_, warp); }

 private:
  const Op& op_;
  const Site& site_;
  Worker& worker_;
};

}  // namespace

GangHandler quick_atomic(const Site& site) {
  if (site.element_bytes == 2) return fastest<ServeGang<AtomicServer<std::uint16_t>>, Gang>();
  return site.element_bytes == 4 ? fastest<ServeGang<AtomicServer<u32>>, Gang>()
                                 : fastest<ServeGang<AtomicServer<u64>>, Gang>();
}

}  // namespace gpulab::sim
