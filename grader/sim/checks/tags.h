// Whether the threads of one block can race, told by a tag on each unit of memory.
//
// A tag is a small epoch that knows only whole barriers and whole warp syncs. A unit has one for
// its last write, one for the reads since and one for the atomics. Where several threads have read
// it with nothing to order them, the tag says "many lanes" or "many warps", and is then nobody's
// own. So after threads 3 and 40 have read a unit, neither may write it before the next barrier.
//
// All is inline and takes one tag or a vector of them, to be compiled for each vector unit.
#pragma once

#include <cstdint>
#include <cstring>

#include "sim/checks/observer.h"
#include "sim/memory/shape.h"

namespace gpulab::sim {

// From the top: time, many warps, warp, many lanes, lane. 0 means never.
using Tag = std::int32_t;
using OctetOfTags [[gnu::vector_size(kOctet * sizeof(Tag))]] = Tag;

namespace tag {

constexpr Tag kManyLanes = 1 << 5;
constexpr int kWarpShift = 6;
constexpr Tag kManyWarps = 1 << 11;
constexpr Tag kTick = 1 << 12;
constexpr Tag kWarpBits = kTick - (1 << kWarpShift);
constexpr Tag kHalfOfTime = 1 << 30;

}  // namespace tag

struct TagClock {
  bool has_warp_synced() const { return now != barrier; }
  unsigned warp() const { return (lane_0 & tag::kWarpBits) >> tag::kWarpShift; }

  Tag barrier = 0;  // every access before this time is ordered
  Tag now = 0;      // and those of the warp before this
  Tag lane_0 = 0;   // the tag that the warp's first lane leaves
};

// A row of tags for each kind of access. A kind that cannot occur has none.
struct TagRows {
  Tag* writes = nullptr;
  Tag* reads = nullptr;
  Tag* atomics = nullptr;
};

namespace tag {

constexpr unsigned count_of(Tag /*unused*/) { return 1; }
constexpr unsigned count_of(const OctetOfTags& /*unused*/) { return kOctet; }

// Gathers the clashes of both single tags and vectors.
struct Clashes {
  OctetOfTags of_octets{};
  Tag of_others = 0;

  OctetOfTags& like(const OctetOfTags& /*unused*/) { return of_octets; }
  Tag& like(Tag /*unused*/) { return of_others; }
  bool any() const {
    const auto words = std::bit_cast<std::array<std::uint64_t, 4>>(of_octets);
    return of_others != 0 || (words[0] | words[1] | words[2] | words[3]) != 0;
  }
};

// Records an access to a unit, or to eight in a row. `clashes` becomes other than 0 if it may race.
// Vectors go by reference, since how they are passed by value depends on the vector unit.
template <AccessKind kKind, bool kHasSynced = true, class T>
void mark(const TagRows& rows, std::size_t unit, const T& mine, const TagClock& clock, T& clashes) {
  const auto meet = [&](Tag* row, bool is_own_kind) {
    if (row == nullptr) return;
    T earlier;
    std::memcpy(&earlier, row + unit, sizeof earlier);
    const auto is_same_warp = ((earlier ^ mine) & kWarpBits) == 0;
    auto is_ordered = (earlier < clock.barrier) | (earlier == mine);
    if (kHasSynced) is_ordered |= is_same_warp & (earlier < clock.now);
    if (!is_own_kind || kKind == AccessKind::store) clashes |= is_ordered == 0;
    if (!is_own_kind) return;
    const T many = earlier | (is_same_warp ? kManyLanes : kManyWarps);
    const T latest = kKind == AccessKind::store ? mine : (is_ordered ? mine : many);
    std::memcpy(row + unit, &latest, sizeof latest);
  };
  meet(rows.writes, kKind == AccessKind::store);
  meet(rows.reads, kKind == AccessKind::load);
  meet(rows.atomics, kKind == AccessKind::atomic);
}

// The same for a whole warp whose lanes have one unit each, in a row from `first`, where there are
// no atomics and the warp has not synced since the barrier. That is nearly every request to a tile.
// The tags of inactive lanes are written back as they were.
template <AccessKind kKind, bool kHasHoles>
void mark_row(const TagRows& rows, std::ptrdiff_t first, LaneMask lanes, Tag barrier, unsigned warp,
              OctetOfTags& clashes) {
  Tag* const writes = rows.writes + first;
  Tag* const reads = rows.reads + first;
  const OctetOfTags own_warp = OctetOfTags{} + (barrier + static_cast<Tag>(warp << kWarpShift));
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    const OctetOfTags mine = own_warp + (OctetOfTags{0, 1, 2, 3, 4, 5, 6, 7} + 8 * i);
    const OctetOfTags bits = OctetOfTags{1, 2, 4, 8, 16, 32, 64, 128} << 8 * i;
    const OctetOfTags active =
        kHasHoles ? (bits & static_cast<Tag>(lanes)) == bits : ~OctetOfTags{};
    OctetOfTags written;
    OctetOfTags read;
    std::memcpy(&written, writes + 8 * i, sizeof written);
    std::memcpy(&read, reads + 8 * i, sizeof read);
    // Not 0 where the tag is another thread's, and from after the barrier.
    const OctetOfTags other_writer = (written >= barrier) & (written ^ mine);
    const OctetOfTags other_reader = (read >= barrier) & (read ^ mine);
    if (kKind == AccessKind::store) {
      clashes |= (other_writer | other_reader) & active;
      written = active != 0 ? mine : written;
      std::memcpy(writes + 8 * i, &written, sizeof written);
    } else {
      clashes |= other_writer & active;
      const OctetOfTags latest = mine | ((other_reader != 0) & kManyLanes) |
                                 (((other_reader & kWarpBits) != 0) & kManyWarps);
      read = active != 0 ? latest : read;
      std::memcpy(reads + 8 * i, &read, sizeof read);
    }
  }
}

// Cuts a request into units of `1 << unit_shift` bytes. Calls visit(unit, tags) for each eight that
// lie in a row, and visit(unit, tag) for each of the rest.
template <class Visit>
void for_each_unit(const Shape& shape, std::size_t begin, unsigned unit_shift, Tag lane_0,
                   Visit visit) {
  const unsigned lane_units = shape.lane_bytes >> unit_shift;
  const auto unit_of = [&](unsigned lane) { return (begin + shape.offsets[lane]) >> unit_shift; };
  const Tag octet_of = static_cast<Tag>(kOctet);
  if (lane_units != 0) {
    const int lane_shift = std::countr_zero(lane_units);
    for (const unsigned lane : shape.dense_octets()) {
      for (Tag done = 0; done < octet_of << lane_shift; done += octet_of) {
        const OctetOfTags lanes = (OctetOfTags{0, 1, 2, 3, 4, 5, 6, 7} + done) >> lane_shift;
        visit(unit_of(lane) + done, lanes + (lane_0 + static_cast<Tag>(lane)));
      }
    }
  }
  const EachLane rest = lane_units != 0 ? shape.other_lanes() : EachLane{shape.lanes};
  if (lane_units <= 1) {
    for (const unsigned lane : rest) visit(unit_of(lane), lane_0 + static_cast<Tag>(lane));
    return;
  }
  for (const unsigned lane : rest) {
    for (unsigned i = 0; i < lane_units; ++i) {
      visit(unit_of(lane) + i, lane_0 + static_cast<Tag>(lane));
    }
  }
}

}  // namespace tag
}  // namespace gpulab::sim
