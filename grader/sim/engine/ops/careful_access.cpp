#include "sim/engine/ops/careful_access.h"

#include <algorithm>
#include <cstring>

#include "sim/engine/memory_state.h"
#include "sim/engine/ops/request.h"

namespace gpulab::sim {
namespace {

void set_lane(Warp& warp, Slot slot, unsigned lane, unsigned bytes, std::uint64_t value,
              Shadow shadow) {
  if (bytes == 8) {
    warp.lanes<std::uint64_t>(slot)[lane] = value;
  } else {
    warp.lanes<std::uint32_t>(slot)[lane] = value;
  }
  warp.shadows.set(slot, lane, shadow);
}

// Copies 0 to 8 bytes, without a library call in the usual cases.
void copy_element(void* to, const void* from, unsigned bytes) {
  if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (bytes == 8) {
    std::memcpy(to, from, 8);
  } else {
    for (unsigned i = 0; i < bytes; ++i)
      static_cast<char*>(to)[i] = static_cast<const char*>(from)[i];
  }
}

struct Loaded {
  std::uint64_t value = 0;
  Shadow shadow = kDefined;
};

void explain_undefined(Loaded& loaded, const Op& op, Warp& warp, unsigned lane,
                       const Region& region, std::size_t offset, unsigned bytes) {
  Origins& origins = warp.worker.origins;
  const Witness reader = warp.witness(op, lane);
  const Address address = region.address + offset;
  if (loaded.shadow == kNeverWritten) {
    for (unsigned i = 0; i < bytes; ++i)
      reinterpret_cast<std::byte*>(&loaded.value)[i] = poison_at(offset + i);
    loaded.shadow = reader.instruction->space == ir::Space::param
                        ? kNeverAssigned
                        : origins.intern(Cause::unset, reader, region.address, [&] {
                            return describe_unset_memory(region, address, reader);
                          });
  } else if (origins.cause(loaded.shadow) == Cause::copy_in_flight) {
    const Shadow copy = loaded.shadow;
    loaded.shadow = origins.intern(Cause::race, reader, ~std::uint64_t{copy}, [&] {
      return describe_copy_in_flight(region, address, reader, origins.place(copy));
    });
  }
}

Loaded load_element(const Op& op, Warp& warp, unsigned lane, const Region& region,
                    std::size_t offset, unsigned bytes) {
  Loaded loaded;
  copy_element(&loaded.value, region.data + offset, bytes);
  if (region.undefined_bytes == 0 || !warp.worker.checking) return loaded;
  loaded.shadow = region.shadow_of(offset, bytes);
  if (loaded.shadow != kDefined) explain_undefined(loaded, op, warp, lane, region, offset, bytes);
  return loaded;
}

Shadow check_read(Request& request, Warp& warp, const Place& place, unsigned lane, unsigned bytes) {
  Worker& worker = warp.worker;
  const Site& site = request.site();
  const bool atomic = acts_atomically(site, *place.region, worker.program);
  if (atomic && site.sharing != Sharing::optimistic) worker.ordering.observe(warp.block->order);
  if (!place.region->history.watched) return kDefined;
  if (!atomic) return worker.races.read(request.touch(place, lane, bytes), site.remembered);
  worker.races.atomic(request.touch(place, lane, bytes), false);
  return kDefined;
}

void load_lane(Request& request, const Op& op, Warp& warp, unsigned lane, unsigned bytes) {
  const Site& site = request.site();
  const Place place = bytes == 0 ? Place{} : request.locate(lane, bytes);
  const Shadow suspicion =
      place.region != nullptr ? check_read(request, warp, place, lane, bytes) : place.shadow;
  for (unsigned i = 0, at = 0; i < site.elements; ++i, at += site.element_bytes) {
    Loaded loaded;
    if (place.region != nullptr && at < bytes) {
      loaded = load_element(op, warp, lane, *place.region, place.offset + at,
                            std::min(site.element_bytes, bytes - at));
    }
    set_lane(warp, op.detail->outputs[i], lane, site.element_bytes, loaded.value,
             suspicion != kDefined ? suspicion : loaded.shadow);
  }
}

// The shadow that memory takes from a stored value.
Shadow shadow_in_memory(const Op& op, Warp& warp, unsigned lane, const Region& region,
                        Shadow shadow) {
  if (shadow == kDefined) return shadow;
  Origins& origins = warp.worker.origins;
  if (!origins.may_be_stored(shadow) || region.host_sees) {
    origins.note_use(shadow, warp.witness(op, lane), "ends up in a result");
    return kDefined;
  }
  if (region.space == ir::Space::global) origins.note_store(shadow, warp.witness(op, lane));
  return shadow;
}

void store_shadows(const Op& op, Warp& warp, unsigned lane, const Site& site, const Place& place) {
  Region& region = *place.region;
  region.set_shadows(place.offset, site.lane_bytes(), kDefined);
  if (!warp.shadows.any()) return;
  for (unsigned i = 0; i < site.elements; ++i) {
    const Slot slot = op.slots[1 + i];
    // nvcc fills a struct's padding, and unused parts of an argument, from unassigned registers.
    const bool padding = warp.shadows.get(slot, lane) == kNeverAssigned &&
                         (site.elements > 1 || region.space == ir::Space::local);
    const Shadow shadow =
        padding ? kNeverWritten
                : shadow_in_memory(op, warp, lane, region, shadow_in_use(op, warp, slot, lane));
    region.set_shadows(place.offset + std::size_t{i} * site.element_bytes, site.element_bytes,
                       shadow);
  }
}

}  // namespace

void careful_load(const Op& op, Warp& warp) {
  Request request(op, warp);
  for (const unsigned lane : EachLane{warp.active})
    load_lane(request, op, warp, lane, request.site().lane_bytes());
  request.finish();
}

void careful_partial_load(const Op& op, Warp& warp, unsigned lane, unsigned bytes) {
  Request request(op, warp);
  load_lane(request, op, warp, lane, bytes);
  request.finish();
}

void careful_store(const Op& op, Warp& warp) {
  Request request(op, warp);
  Worker& worker = warp.worker;
  const Site& site = request.site();
  const unsigned bytes = site.lane_bytes();
  bool outlives_thread = false;
  for (const unsigned lane : EachLane{warp.active}) {
    const Place place = request.locate(lane, bytes);
    if (place.region == nullptr) continue;
    std::array<std::byte, 16> values{};
    for (unsigned i = 0; i < site.elements; ++i) {
      const std::uint64_t value = warp.value(op.slots[1 + i], lane, site.element_bytes == 8);
      copy_element(&values[std::size_t{i} * site.element_bytes], &value, site.element_bytes);
    }
    if (place.region->history.watched && acts_atomically(site, *place.region, worker.program)) {
      worker.races.atomic(request.touch(place, lane, bytes), true);
    } else if (place.region->history.watched) {
      worker.races.write(request.touch(place, lane, bytes), values.data());
    }
    std::memcpy(place.region->data + place.offset, values.data(), bytes);
    store_shadows(op, warp, lane, site, place);
    outlives_thread |= place.region->space != ir::Space::local;
  }
  if (outlives_thread) warp.note_store(op);
  request.finish();
}

void careful_atomic(const Op& op, Warp& warp) {
  Request request(op, warp);
  Worker& worker = warp.worker;
  const Site& site = request.site();
  const unsigned bytes = site.element_bytes;
  bool changed = false;
  for (const unsigned lane : EachLane{warp.active}) {
    const Place place = request.locate(lane, bytes);
    Loaded old{.shadow = place.shadow};
    if (place.region != nullptr) {
      Region& region = *place.region;
      old = load_element(op, warp, lane, region, place.offset, bytes);
      const std::uint64_t value = site.combine(old.value, warp.value(op.slots[1], lane, bytes == 8),
                                               warp.value(op.slots[2], lane, bytes == 8));
      changed |= value != old.value;
      if (region.history.watched)
        worker.races.atomic(request.touch(place, lane, bytes), value != old.value);
      copy_element(region.data + place.offset, &value, bytes);
      if (old.shadow != kDefined || warp.shadows.any()) {
        const Shadow brought = shadow_in_use(op, warp, op.slots[1], lane);
        const Shadow shadow =
            brought != kDefined || site.instruction->has(Modifier::exch) ? brought : old.shadow;
        region.set_shadows(place.offset, bytes, shadow_in_memory(op, warp, lane, region, shadow));
      }
    }
    if (!op.detail->outputs.empty())
      set_lane(warp, op.slots[3], lane, bytes, old.value, old.shadow);
  }
  warp.note_store(op, changed);
  request.finish();
}

}  // namespace gpulab::sim
