// Who touched a word of memory, by which instruction and when, packed so that vectors can compare
// it. The term is FastTrack's: one entry of a vector clock, standing for one access.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpulab::sim {

// From the top: time, thread in its block, number of the access in the code, bytes of the word.
// A time is an epoch with the other fields zero, so the two compare directly. 0 means never.
using Epoch = std::int64_t;

constexpr std::size_t kWordBytes = 4;

namespace epoch {

constexpr int kAccessShift = 4;
constexpr int kThreadShift = 18;
constexpr int kTimeShift = 28;

constexpr Epoch kWholeWord = 0xf;
constexpr Epoch kThreadBits = Epoch{0x3ff} << kThreadShift;
constexpr Epoch kWarpBits = Epoch{0x3e0} << kThreadShift;
constexpr Epoch kTick = Epoch{1} << kTimeShift;
constexpr unsigned kMostAccesses = 1U << (kThreadShift - kAccessShift);

constexpr Epoch of_thread(unsigned thread) { return Epoch{thread} << kThreadShift; }
constexpr Epoch of_access(unsigned access) { return Epoch{access} << kAccessShift; }
constexpr Epoch of_bytes(std::size_t offset, unsigned bytes) {
  return bytes >= kWordBytes ? kWholeWord
                             : (((1 << bytes) - 1) << offset % kWordBytes) & kWholeWord;
}

constexpr Epoch time(Epoch epoch) { return epoch & -kTick; }
constexpr unsigned thread(Epoch epoch) { return (epoch & kThreadBits) >> kThreadShift; }
constexpr unsigned access(Epoch epoch) { return (epoch >> kAccessShift) % kMostAccesses; }
constexpr bool share_a_byte(Epoch a, Epoch b) { return (a & b & kWholeWord) != 0; }

}  // namespace epoch
}  // namespace gpulab::sim
