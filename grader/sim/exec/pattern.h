// The shape of a warp's addresses, apart from where it lies.
//
// An instruction nearly always repeats its last shape. One vector comparison confirms that, and
// then bounds, counts and the way to move the data all follow from a single address.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/checks/region.h"
#include "sim/geometry.h"

namespace gpulab::sim {

using LaneAddresses = std::array<Address, kWarpSize>;

struct Pattern {
  static constexpr unsigned kMostWindows = 8;

  // Each lane's address less the first active lane's; 0 for inactive lanes.
  alignas(64) std::array<std::uint32_t, kWarpSize> steps{};
  alignas(64) std::array<std::uint64_t, kWarpSize> wide_steps{};
  // Each lane's address less the lowest; likewise.
  alignas(64) std::array<std::uint32_t, kWarpSize> offsets{};
  // If `windowed`, each vector of the result is a shuffle of one short stretch of memory.
  alignas(64) std::array<std::uint32_t, std::size_t{2} * kWarpSize> picks{};
  std::array<std::uint32_t, kMostWindows> window_offsets{};
  std::array<std::uint16_t, kMostWindows> window_words{};  // a bit for each word that is needed
  bool windowed = false;

  LaneMask lanes = 0;
  unsigned first_lane = 0;
  unsigned element_bytes = 0;
  std::uint32_t first_offset = 0;
  std::uint32_t span = 0;  // from the lowest byte to past the highest
  Runs runs;
};

class Patterns {
 public:
  // Null where the addresses lie too far apart, or are not all aligned alike.
  const Pattern* find(const LaneAddresses& addresses, LaneMask lanes, unsigned element_bytes,
                      unsigned lane_bytes);

  bool full() const { return used_ == kMost; }
  void clear();

 private:
  static constexpr std::size_t kMost = 1024;

  std::vector<std::unique_ptr<Pattern>> pool_;
  std::size_t used_ = 0;
  std::unordered_map<std::uint64_t, const Pattern*> by_hash_;
};

}  // namespace gpulab::sim
