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

#include "chip/geometry.h"
#include "sim/memory/runs.h"

namespace gpulab::sim {

using LaneAddresses = std::array<Address, kWarpSize>;

struct Pattern {
  // A stretch of memory that is one vector long.
  struct Window {
    std::uint32_t offset = 0;
    std::uint16_t needed = 0;  // a bit for each of its words
    std::uint16_t serves = 0;  // a bit for each word of the result
  };
  static constexpr unsigned kMostWindows = 4;
  static constexpr unsigned kMostVectors = 8;

  // False where the addresses lie too far apart, or are not all aligned alike.
  bool take_steps(const LaneAddresses& addresses, LaneMask active, unsigned lane_bytes);
  // Works out the rest from the steps, all but the windows.
  void complete();

  // Each lane's address less the first active lane's; 0 for inactive lanes.
  alignas(64) std::array<std::uint32_t, kWarpSize> steps{};
  alignas(64) std::array<std::uint64_t, kWarpSize> wide_steps{};
  // Each lane's address less the lowest; likewise.
  alignas(64) std::array<std::uint32_t, kWarpSize> offsets{};
  // Each vector of the result is picked from `window_count` windows, unless that is 0.
  alignas(64) std::array<std::uint32_t, std::size_t{2} * kWarpSize> picks{};
  std::array<std::array<Window, kMostVectors>, kMostWindows> windows{};
  unsigned window_count = 0;

  LaneMask lanes = 0;
  unsigned first_lane = 0;
  unsigned element_bytes = 0;
  std::uint32_t first_offset = 0;
  std::uint32_t span = 0;  // from the lowest byte to past the highest
  Runs runs;
};

class Patterns {
 public:
  // The pattern with the same steps as `shape`, which is made if it is new.
  const Pattern& find(const Pattern& shape);

  std::size_t size() const { return used_; }
  void clear();

 private:
  std::vector<std::unique_ptr<Pattern>> pool_;
  std::size_t used_ = 0;
  std::unordered_map<std::uint64_t, const Pattern*> by_hash_;
};

}  // namespace gpulab::sim
