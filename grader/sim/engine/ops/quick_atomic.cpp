// Atomics on defined values within one object.
#include <cstring>

#include "sim/engine/ops/quick_access.h"

namespace gpulab::sim {
namespace {

template <class Element>
struct BoundAtomic {
  static constexpr Handler run_carefully = careful_atomic;

  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    Binding& binding = *warp.bindings[op.mode];
    if (defined_lanes<kUnit, Element>(binding) != binding.lanes) return careful_atomic(op, warp);
    Region& region = *binding.region;
    const Site& site = *binding.site;
    Events& events = warp.worker.events;
    const bool only_counts =
        !site.compares &&
        events.begin_counting(warp.order, region, binding.begin, binding.span, site.access);
    const Element* const a = warp.lanes<Element>(op.slots[1]);
    const Element* const b = warp.lanes<Element>(op.slots[2]);
    Element* const results =
        op.detail->outputs.empty() ? nullptr : warp.lanes<Element>(op.slots[3]);
    bool changed = false;
    for (const unsigned lane : EachLane{binding.lanes}) {
      const std::size_t offset = binding.begin + binding.pattern->offsets[lane];
      Element old;
      std::memcpy(&old, region.data + offset, sizeof old);
      const Element value = site.combine(old, a[lane], b[lane]);
      const Touch touch = warp.touch(site, lane, region, offset, sizeof old);
      if (!only_counts || !events.try_count(touch)) {
        events.access(as_atomic(touch, warp, site, old, a[lane]));
      }
      std::memcpy(region.data + offset, &value, sizeof value);
      if (results != nullptr) results[lane] = old;
      changed |= value != old;
    }
    count_request<Element>(binding);
    if (warp.traced) trace_request(warp, binding);
    warp.note_store(op, changed);
  }
};

template <class Element>
Handler quick_atomic_on(bool wide_address) {
  return wide_address ? fastest<Bind<u64, BoundAtomic<Element>>>()
                      : fastest<Bind<u32, BoundAtomic<Element>>>();
}

}  // namespace

Handler quick_atomic(const Site& site) {
  if (site.element_bytes == 4) return quick_atomic_on<u32>(site.wide_address);
  return site.element_bytes == 8 ? quick_atomic_on<u64>(site.wide_address) : careful_atomic;
}

}  // namespace gpulab::sim
