// Who touched a word of memory, where in the code, and when, packed so that vectors can compare it.
#pragma once

#include <cstdint>

namespace gpulab::sim {

// From the top: time, thread in its block, site, bytes of the word, atomic, unchanged.
// A time is an epoch with the other fields zero, so the two compare directly. 0 means never.
using Epoch = std::int64_t;

namespace epoch {

constexpr Epoch kUnchanged = 1;  // a write that left the value as it was, or an atomic read
constexpr Epoch kAtomic = 2;
constexpr int kBytesShift = 2;
constexpr int kSiteShift = 6;
constexpr int kThreadShift = 19;
constexpr int kTimeShift = 29;

constexpr Epoch kWholeWord = Epoch{0xf} << kBytesShift;
constexpr Epoch kThreadBits = Epoch{0x3ff} << kThreadShift;
constexpr Epoch kWarpBits = Epoch{0x3e0} << kThreadShift;
constexpr Epoch kTick = Epoch{1} << kTimeShift;
constexpr unsigned kLastSite = (1U << (kThreadShift - kSiteShift)) - 1;

constexpr Epoch of_thread(unsigned thread) { return Epoch{thread} << kThreadShift; }
constexpr Epoch of_site(unsigned site) {
  return Epoch{site < kLastSite ? site : kLastSite} << kSiteShift;
}
constexpr Epoch of_atomic(bool modifies) { return kAtomic + (modifies ? 0 : kUnchanged); }
constexpr unsigned thread(Epoch epoch) { return (epoch & kThreadBits) >> kThreadShift; }
constexpr unsigned site(Epoch epoch) { return (epoch >> kSiteShift) & kLastSite; }

// Whether two accesses to a word cannot race in any order: they share no byte, or both are atomic.
constexpr bool commute(Epoch a, Epoch b) {
  return (a & b & kWholeWord) == 0 || (a & b & kAtomic) != 0;
}

}  // namespace epoch

// What a warp knows to have happened before its next access.
struct BarrierClock {
  Epoch floor = 0;      // everything before this
  Epoch slice = 0;      // epochs from here on are its own block's
  Epoch barrier = 0;    // its block's accesses before this
  Epoch warp_sync = 0;  // its own lanes' accesses before this

  // True only if `earlier` is ordered before `mine`. Branch-free, so that loops vectorise.
  bool orders(Epoch earlier, Epoch mine) const {
    const Epoch other = earlier ^ mine;
    const Epoch known =
        (other & epoch::kWarpBits) == 0 && warp_sync > barrier ? warp_sync : barrier;
    const int in_block = int{earlier < known} | int{(other & epoch::kThreadBits) == 0};
    return (int{earlier < floor} | (int{earlier >= slice} & in_block)) != 0;
  }
};

}  // namespace gpulab::sim
