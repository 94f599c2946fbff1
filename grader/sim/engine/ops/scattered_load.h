// Serves loads such as `x[columns[e]]`, whose addresses come from data, from memory that needs no
// watching. Their shapes never come again, so nothing is gained by measuring or binding them.
#pragma once

#include <algorithm>

#include "sim/engine/ops/lanewise.h"

namespace gpulab::sim {

inline bool suits_scattered_load(const Op& op, const Warp& warp) {
  const Worker& worker = warp.worker;
  const Region* const region = worker.sites.last_region_of(op);
  const Site& site = worker.program.sites[op.mode];
  return region != nullptr && !is_screened(*region) && !region->history.watched &&
         region->undefined_bytes == 0 && !warp.traced && site.counted && site.elements == 1 &&
         site.furthest_strand + site.element_bytes <= region->size &&
         region->address % site.element_bytes == 0 && !worker.sites.seeks_patterns(op);
}

template <class Element>
struct ScatteredLoad {
  using Offsets = std::array<std::size_t, kWarpSize>;

  // Returns how many of the gang's first warps it has served. It finds all their places before it
  // loads from any, so that the cache's misses overlap with each other and with the counting.
  template <VectorUnit>
  static std::uint32_t run(const Op& op, Gang gang) {
    Worker& worker = gang.front().worker;
    const Site& site = worker.program.sites[op.mode];
    const Region& region = *worker.sites.last_region_of(op);
    Addressing addressing = worker.sites.addressing_of(op);
    addressing.origin -= region.address;
    const std::size_t limit = region.size - site.furthest_strand - sizeof(Element);

    std::array<Offsets, kWarpSize> offsets;
    std::array<std::size_t, kWarpSize> lowest;
    std::uint32_t served = 0;
    for (const Warp& warp : gang) {
      const auto locate = [&](auto offset_of) {
        return find_offsets(offsets[served], warp.active, region.data, limit, offset_of);
      };
      const u64* const wide = warp.lanes<u64>(op.slots[0]);
      const u32* const narrow = warp.lanes<u32>(op.slots[0]);
      lowest[served] =
          site.wide_address
              ? locate([=](unsigned lane) { return wide[lane] + addressing.origin; })
              : locate([=](unsigned lane) { return addressing.address_of(narrow[lane]); });
      if (lowest[served] == Binding::kNowhere) break;
      ++served;
    }
    for (std::uint32_t i = 0; i < served; ++i) load(op, gang.warps[i], offsets[i], lowest[i]);
    return served;
  }

  // Returns the lowest, or Binding::kNowhere if one is past the limit or not aligned.
  template <class OffsetOf>
  static std::size_t find_offsets(Offsets& offsets, LaneMask lanes, const std::byte* data,
                                  std::size_t limit, OffsetOf offset_of) {
    std::size_t least = Binding::kNowhere;
    for (const unsigned lane : EachLane{lanes}) {
      const std::size_t offset = offsets[lane] = offset_of(lane);
      if (offset > limit || offset % sizeof(Element) != 0) return Binding::kNowhere;
      __builtin_prefetch(data + offset);
      least = std::min(least, offset);
    }
    return least;
  }

  static void load(const Op& op, Warp& warp, const Offsets& offsets, std::size_t lowest) {
    Worker& worker = warp.worker;
    const Site& site = worker.program.sites[op.mode];
    const Region& region = *worker.sites.last_region_of(op);
    const LaneMask lanes = warp.active;
    const Slot* output = op.detail->outputs.data();
    if (std::has_single_bit(lanes)) {
      for (const Strand strand : site.strands) {
        warp.lanes<Stored<Element>>(*output++)[first_lane(lanes)] =
            read_unaligned<Element>(region.data + lowest + strand.offset);
        worker.sites.count_row(strand.site, region, lanes, lowest + strand.offset);
      }
      return;
    }
    for (const Strand strand : site.strands) {
      WarpAccess& access = worker.sites.blank_access(site, strand, region, lanes);
      const std::byte* const data = region.data + strand.offset;
      const Address shift =
          region.chip_address + (lowest + strand.offset) % Binding::kLineBytes - lowest;
      Stored<Element>* const out = warp.lanes<Stored<Element>>(*output++);
      for (const unsigned lane : EachLane{lanes}) {
        out[lane] = read_unaligned<Element>(data + offsets[lane]);
        access.addresses[lane] = offsets[lane] + shift;
      }
      worker.events.tally(access, 1);
    }
    worker.sites.note_passing_request(op);
  }
};

}  // namespace gpulab::sim
