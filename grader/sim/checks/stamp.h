// Who touched a word of memory, where in the code, and when, packed so that vectors can compare it.
#pragma once

#include <cstdint>

namespace gpulab::sim {

// From the top: time, thread in its block, site, bytes of the word, atomic, unchanged.
// A time is a stamp with the other fields zero, so the two compare directly. 0 means never.
using Stamp = std::int64_t;

namespace stamp {

constexpr Stamp kUnchanged = 1;  // a write that left the value as it was, or an atomic read
constexpr Stamp kAtomic = 2;
constexpr int kBytesShift = 2;
constexpr int kSiteShift = 6;
constexpr int kThreadShift = 19;
constexpr int kTimeShift = 29;

constexpr Stamp kWholeWord = Stamp{0xf} << kBytesShift;
constexpr Stamp kThreadBits = Stamp{0x3ff} << kThreadShift;
constexpr Stamp kWarpBits = Stamp{0x3e0} << kThreadShift;
constexpr Stamp kTick = Stamp{1} << kTimeShift;
constexpr unsigned kLastSite = (1U << (kThreadShift - kSiteShift)) - 1;

constexpr Stamp of_thread(unsigned thread) { return Stamp{thread} << kThreadShift; }
constexpr Stamp of_site(unsigned site) {
  return Stamp{site < kLastSite ? site : kLastSite} << kSiteShift;
}
constexpr Stamp of_atomic(bool modifies) { return kAtomic + (modifies ? 0 : kUnchanged); }
constexpr unsigned thread(Stamp stamp) { return (stamp & kThreadBits) >> kThreadShift; }
constexpr unsigned site(Stamp stamp) { return (stamp >> kSiteShift) & kLastSite; }

// Whether two accesses to a word cannot race in any order: they share no byte, or both are atomic.
constexpr bool commute(Stamp a, Stamp b) {
  return (a & b & kWholeWord) == 0 || (a & b & kAtomic) != 0;
}

}  // namespace stamp

// What a warp knows to have happened before its next access.
struct Horizon {
  Stamp floor = 0;      // everything before this
  Stamp slice = 0;      // stamps from here on are its own block's
  Stamp barrier = 0;    // its block's accesses before this
  Stamp warp_sync = 0;  // its own lanes' accesses before this

  // True only if `earlier` is ordered before `mine`. Branch-free, so that loops vectorise.
  bool settles(Stamp earlier, Stamp mine) const {
    const Stamp other = earlier ^ mine;
    const Stamp known =
        (other & stamp::kWarpBits) == 0 && warp_sync > barrier ? warp_sync : barrier;
    const int in_block = int{earlier < known} | int{(other & stamp::kThreadBits) == 0};
    return (int{earlier < floor} | (int{earlier >= slice} & in_block)) != 0;
  }
};

}  // namespace gpulab::sim
