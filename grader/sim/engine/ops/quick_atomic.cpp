// Atomics on defined values within one object.
#include <cstring>

#include "sim/engine/atomic_turns.h"
#include "sim/engine/ops/streak.h"

namespace gpulab::sim {
namespace {

// Returns whether any value changed.
template <class Element>
[[gnu::noinline]] bool update_with_history(const Op& op, Warp& warp, const Binding& binding) {
  Region& region = *binding.region;
  const Site& site = *binding.site;
  Events& events = warp.worker.events;
  const bool only_counts =
      !site.compares &&
      events.begin_counting(warp.order, region, binding.begin, binding.span, site.access);
  const auto* const a = warp.lanes<Stored<Element>>(op.slots[1]);
  const auto* const b = warp.lanes<Stored<Element>>(op.slots[2]);
  auto* const olds =
      op.detail->outputs.empty() ? nullptr : warp.lanes<Stored<Element>>(op.slots[3]);
  bool changed = false;
  for (const unsigned lane : AtomicTurns(binding.pattern->lanes, warp.worker.options.order_seed)) {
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

template <class Element>
struct AtomicOne {
  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    if (!run_on<kUnit, Rebind>(op, warp)) return careful_atomic(op, warp);
    Binding& binding = *warp.worker.sites.binding_of(op);
    const Region& region = *binding.region;
    screen_request<kUnit, AccessKind::atomic>(warp, binding);
    if (region.global_screen != nullptr && !region.global_screen->is_queued()) {
      if (auto& turnstile = warp.worker.isolation->turnstile) turnstile->wait_for_turn();
    }
    if (region.undefined_bytes != 0 && !run_on<kUnit, IsDefined<Element>>(std::as_const(binding))) {
      return careful_atomic(op, warp);
    }
    bool changed = true;
    if (!is_screened(region)) {
      changed = update_with_history<Element>(op, warp, binding);
    } else if (must_queue(region, warp.worker)) {
      queue_writes(op, warp, binding, region.data + binding.begin, binding.site->combine.of_one);
    } else {
      changed = binding.site->combine.of_warp(
          region.data + binding.begin, *binding.pattern, warp.lanes<std::byte>(op.slots[1]),
          warp.lanes<std::byte>(op.slots[2]),
          op.detail->outputs.empty() ? nullptr : warp.lanes<std::byte>(op.slots[3]));
    }
    count_request(warp, binding, sizeof(Element));
    warp.note_store(op, changed);
  }
};

// Atomics take their lanes one by one in any case, so they have no streaks.
template <class Element>
struct AtomicGang {
  template <VectorUnit kUnit>
  static void run(const Op& op, Gang gang) {
    prefetch_lanes(op, gang);
    for (Warp& warp : gang) AtomicOne<Element>::template run<kUnit>(op, warp);
  }
};

}  // namespace

GangHandler quick_atomic(const Site& site) {
  if (site.element_bytes == 2) return fastest<AtomicGang<std::uint16_t>, Gang>();
  return site.element_bytes == 4 ? fastest<AtomicGang<u32>, Gang>()
                                 : fastest<AtomicGang<u64>, Gang>();
}

}  // namespace gpulab::sim
