#include "sim/engine/ops/careful_access.h"

#include <algorithm>
#include <cstring>

#include "sim/engine/atomic_turns.h"
#include "sim/engine/ops/request.h"
#include "sim/memory/memory_state.h"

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

Loaded load_element(const Op& op, Warp& warp, unsigned lane, const Region& region,
                    std::size_t offset, unsigned bytes) {
  Loaded loaded;
  if (bytes == kWordBytes) {
    // Apart, since reading all of `value` after writing half of it stalls the processor.
    std::uint32_t word = 0;
    std::memcpy(&word, region.data + offset, sizeof word);
    loaded.value = word;
  } else {
    copy_element(&loaded.value, region.data + offset, bytes);
  }
  if (region.undefined_bytes == 0 || !warp.worker.checking) return loaded;
  loaded.shadow = region.shadow_of(offset, bytes);
  if (loaded.shadow == kDefined) return loaded;
  for (unsigned i = 0; loaded.shadow == kNeverWritten && i < bytes; ++i) {
    reinterpret_cast<std::byte*>(&loaded.value)[i] = poison_at(offset + i);
  }
  loaded.shadow = shadow_of_read(warp, warp.at(op, lane), region, offset, bytes);
  return loaded;
}

void load_lane(Request& request, const Op& op, Warp& warp, unsigned lane, unsigned bytes) {
  const Site& site = request.site();
  const Place place = bytes == 0 ? Place{} : request.locate(lane, bytes);
  const Shadow suspicion = place.region != nullptr
                               ? warp.worker.events.access(request.touch(place, lane, bytes))
                               : place.shadow;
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

void store_shadows(const Op& op, Warp& warp, unsigned lane, const Site& site, const Place& place) {
  Region& region = *place.region;
  region.set_shadows(place.offset, site.lane_bytes(), kDefined);
  if (!warp.shadows.any()) return;
  for (unsigned i = 0; i < site.elements; ++i) {
    const Slot slot = op.slots[1 + i];
    // nvcc fills a struct's padding, and unused parts of an argument, from unassigned registers.
    const bool padding = warp.shadows.get(slot, lane) == kNeverAssigned &&
                         (site.elements > 1 || region.space == Space::local);
    // It moves accumulators that are not in registers before their wait, and ptxas mends that.
    if (region.space == Space::local && is_in_flight(warp.shadows.get(slot, lane))) continue;
    if (region.global_screen != nullptr && has_lane(warp.shadows.tainted(slot), lane))
      throw Doubt{};
    const Shadow shadow = padding ? kNeverWritten
                                  : warp.worker.events.store(shadow_in_use(op, warp, slot, lane),
                                                             warp.at(op, lane), region);
    region.set_shadows(place.offset + std::size_t{i} * site.element_bytes, site.element_bytes,
                       shadow);
  }
}

}  // namespace

Shadow shadow_of_read(const Warp& warp, const ThreadAt& reader, const Region& region,
                      std::size_t offset, std::size_t bytes) {
  const Reporter& reporter = warp.worker.reporter();
  const Shadow held = region.shadow_of(offset, bytes);
  const auto element = [&] {
    return element_at(region, region.address + offset, *reader.instruction);
  };
  if (held == kDefined) return held;
  if (held == kNeverWritten) {
    if (reader.instruction->space == Space::param) return kNeverAssigned;
    if (region.space != Space::global && reporter.is_in_library(reader)) return kDefined;
    return reporter.suspect(Suspicion::unset, reader, region.address,
                            [&] { return fault::UnsetMemory{element()}; });
  }
  const bool is_bulk = reporter.origins().suspicion(held) == Suspicion::bulk_copy_in_flight;
  if (!is_bulk && reporter.origins().suspicion(held) != Suspicion::copy_in_flight) return held;
  return reporter.suspect(Suspicion::race, reader, ~std::uint64_t{held}, [&] {
    return fault::CopyInFlight{element(), reporter.origins().place(held), is_bulk};
  });
}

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
    Touch touch = request.touch(place, lane, bytes);
    touch.same_value = place.region->history.watched &&
                       std::memcmp(place.region->data + place.offset, values.data(), bytes) == 0 &&
                       place.region->shadow_of(place.offset, bytes) != kNeverWritten;
    worker.events.access(touch);
    std::memcpy(place.region->data + place.offset, values.data(), bytes);
    store_shadows(op, warp, lane, site, place);
    outlives_thread |= place.region->space != Space::local;
  }
  ++warp.effects;
  if (outlives_thread) warp.note_store(op);
  request.finish();
}

void careful_atomic(const Op& op, Warp& warp) {
  Request request(op, warp);
  Worker& worker = warp.worker;
  const Site& site = request.site();
  const unsigned bytes = site.element_bytes;
  bool changed = false;
  for (const unsigned lane : AtomicTurns(warp.active, worker.options.order_seed)) {
    const Place place = request.locate(lane, bytes);
    Loaded old{.shadow = place.shadow};
    if (place.region != nullptr) {
      Region& region = *place.region;
      if (region.space == Space::global) worker.must_be_careful();
      old = load_element(op, warp, lane, region, place.offset, bytes);
      const std::uint64_t operand = warp.value(op.slots[1], lane, bytes == 8);
      const std::uint64_t value =
          site.combine.of_one(old.value, operand, warp.value(op.slots[2], lane, bytes == 8));
      changed |= value != old.value;
      worker.events.access(
          as_atomic(request.touch(place, lane, bytes), warp, site, old.value, operand));
      copy_element(region.data + place.offset, &value, bytes);
      if (old.shadow != kDefined || warp.shadows.any()) {
        const Shadow brought = shadow_in_use(op, warp, op.slots[1], lane);
        const Shadow shadow = brought != kDefined || site.exchanges ? brought : old.shadow;
        region.set_shadows(place.offset, bytes,
                           worker.events.store(shadow, warp.at(op, lane), region));
      }
    }
    if (!op.detail->outputs.empty())
      set_lane(warp, op.slots[3], lane, bytes, old.value, old.shadow);
  }
  warp.note_store(op, changed);
  request.finish();
}

}  // namespace gpulab::sim
