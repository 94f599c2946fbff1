#include "sim/exec/ops/careful_access.h"

#include <algorithm>
#include <cstring>

#include "sim/exec/memory_state.h"
#include "sim/exec/ops/request.h"

namespace gpulab::sim {
namespace {

void set_lane(Warp& warp, Slot slot, unsigned lane, unsigned bytes, std::uint64_t value,
              Mark mark) {
  if (bytes == 8) {
    warp.lanes<std::uint64_t>(slot)[lane] = value;
  } else {
    warp.lanes<std::uint32_t>(slot)[lane] = value;
  }
  warp.marks.set(slot, lane, mark);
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
  Mark mark = kSound;
};

void explain_unsound(Loaded& loaded, const Op& op, Warp& warp, unsigned lane, const Region& region,
                     std::size_t offset, unsigned bytes) {
  Origins& origins = warp.machine.origins;
  const Witness reader = warp.witness(op, lane);
  const Address address = region.address + offset;
  if (loaded.mark == kNeverWritten) {
    for (unsigned i = 0; i < bytes; ++i)
      reinterpret_cast<std::byte*>(&loaded.value)[i] = poison_at(offset + i);
    loaded.mark = reader.instruction->space() == ptx::Space::param
                      ? kNeverAssigned
                      : origins.intern(Cause::unset, reader, region.address, [&] {
                          return describe_unset_memory(region, address, reader);
                        });
  } else if (origins.cause(loaded.mark) == Cause::copy_in_flight) {
    const Mark copy = loaded.mark;
    loaded.mark = origins.intern(Cause::race, reader, ~std::uint64_t{copy}, [&] {
      return describe_copy_in_flight(region, address, reader, origins.place(copy));
    });
  }
}

Loaded load_element(const Op& op, Warp& warp, unsigned lane, const Region& region,
                    std::size_t offset, unsigned bytes) {
  Loaded loaded;
  copy_element(&loaded.value, region.data + offset, bytes);
  if (region.unsound_bytes == 0 || !warp.machine.checking) return loaded;
  loaded.mark = region.mark_of(offset, bytes);
  if (loaded.mark != kSound) explain_unsound(loaded, op, warp, lane, region, offset, bytes);
  return loaded;
}

Mark check_read(Request& request, Warp& warp, const Place& place, unsigned lane, unsigned bytes) {
  Machine& machine = warp.machine;
  const Site& site = request.site();
  const bool atomic = acts_atomically(site, *place.region, machine.program);
  if (atomic && site.sharing != Sharing::optimistic) machine.ordering.observe(warp.block->order);
  if (!place.region->history.watched) return kSound;
  if (!atomic) return machine.races.read(request.touch(place, lane, bytes), site.remembered);
  machine.races.atomic(request.touch(place, lane, bytes), false);
  return kSound;
}

void load_lane(Request& request, const Op& op, Warp& warp, unsigned lane, unsigned bytes) {
  const Site& site = request.site();
  const Place place = bytes == 0 ? Place{} : request.locate(lane, bytes);
  const Mark suspicion =
      place.region != nullptr ? check_read(request, warp, place, lane, bytes) : place.mark;
  for (unsigned i = 0, at = 0; i < site.elements; ++i, at += site.element_bytes) {
    Loaded loaded;
    if (place.region != nullptr && at < bytes) {
      loaded = load_element(op, warp, lane, *place.region, place.offset + at,
                            std::min(site.element_bytes, bytes - at));
    }
    set_lane(warp, op.detail->outputs[i], lane, site.element_bytes, loaded.value,
             suspicion != kSound ? suspicion : loaded.mark);
  }
}

// The mark that memory takes from a stored value.
Mark mark_in_memory(const Op& op, Warp& warp, unsigned lane, const Region& region, Mark mark) {
  if (mark == kSound) return mark;
  Origins& origins = warp.machine.origins;
  if (!origins.may_be_stored(mark) || region.host_sees) {
    origins.note_use(mark, warp.witness(op, lane), "ends up in a result");
    return kSound;
  }
  if (region.space == ptx::Space::global) origins.note_store(mark, warp.witness(op, lane));
  return mark;
}

void store_marks(const Op& op, Warp& warp, unsigned lane, const Site& site, const Place& place) {
  Region& region = *place.region;
  region.set_marks(place.offset, site.lane_bytes(), kSound);
  if (!warp.marks.any()) return;
  for (unsigned i = 0; i < site.elements; ++i) {
    const Slot slot = op.slots[1 + i];
    // nvcc fills a struct's padding, and unused parts of an argument, from unassigned registers.
    const bool padding = warp.marks.get(slot, lane) == kNeverAssigned &&
                         (site.elements > 1 || region.space == ptx::Space::local);
    const Mark mark =
        padding ? kNeverWritten
                : mark_in_memory(op, warp, lane, region, mark_in_use(op, warp, slot, lane));
    region.set_marks(place.offset + std::size_t{i} * site.element_bytes, site.element_bytes, mark);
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
  Machine& machine = warp.machine;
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
    if (place.region->history.watched && acts_atomically(site, *place.region, machine.program)) {
      machine.races.atomic(request.touch(place, lane, bytes), true);
    } else if (place.region->history.watched) {
      machine.races.write(request.touch(place, lane, bytes), values.data());
    }
    std::memcpy(place.region->data + place.offset, values.data(), bytes);
    store_marks(op, warp, lane, site, place);
    outlives_thread |= place.region->space != ptx::Space::local;
  }
  if (outlives_thread) warp.note_store(op);
  request.finish();
}

void careful_atomic(const Op& op, Warp& warp) {
  Request request(op, warp);
  Machine& machine = warp.machine;
  const Site& site = request.site();
  const unsigned bytes = site.element_bytes;
  bool changed = false;
  for (const unsigned lane : EachLane{warp.active}) {
    const Place place = request.locate(lane, bytes);
    Loaded old{.mark = place.mark};
    if (place.region != nullptr) {
      Region& region = *place.region;
      old = load_element(op, warp, lane, region, place.offset, bytes);
      const std::uint64_t value = site.combine(old.value, warp.value(op.slots[1], lane, bytes == 8),
                                               warp.value(op.slots[2], lane, bytes == 8));
      changed |= value != old.value;
      if (region.history.watched)
        machine.races.atomic(request.touch(place, lane, bytes), value != old.value);
      copy_element(region.data + place.offset, &value, bytes);
      if (old.mark != kSound || warp.marks.any()) {
        const Mark brought = mark_in_use(op, warp, op.slots[1], lane);
        const Mark mark = brought != kSound || site.instruction->has("exch") ? brought : old.mark;
        region.set_marks(place.offset, bytes, mark_in_memory(op, warp, lane, region, mark));
      }
    }
    if (!op.detail->outputs.empty()) set_lane(warp, op.slots[3], lane, bytes, old.value, old.mark);
  }
  warp.note_store(op, changed);
  request.finish();
}

}  // namespace gpulab::sim
