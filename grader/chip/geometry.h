// Threads, warps and addresses: the words that every part of the simulator shares.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace gpulab {

using Address = std::uint64_t;

enum class Space : std::uint8_t { generic, global, shared, local, constant, param };

struct Dim3 {
  std::uint32_t x = 1, y = 1, z = 1;

  std::uint64_t count() const { return std::uint64_t{x} * y * z; }
  // The coordinates of the thread or block with this linear index.
  Dim3 position_of(std::uint64_t index) const {
    return {static_cast<std::uint32_t>(index % x), static_cast<std::uint32_t>(index / x % y),
            static_cast<std::uint32_t>(index / x / y)};
  }
  bool operator==(const Dim3&) const = default;
};

constexpr unsigned kWarpSize = 32;
using LaneMask = std::uint32_t;
constexpr LaneMask kAllLanes = ~LaneMask{0};

constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }
constexpr bool has_lane(LaneMask lanes, unsigned lane) { return (lanes & lane_bit(lane)) != 0; }
constexpr unsigned first_lane(LaneMask lanes) { return std::countr_zero(lanes); }

// lane_bit as a table, which vectorises where a variable shift does not.
constexpr std::array<LaneMask, kWarpSize> kLaneBits = [] {
  std::array<LaneMask, kWarpSize> bits{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) bits[lane] = lane_bit(lane);
  return bits;
}();

// for (unsigned lane : EachLane{mask})
struct EachLane {
  LaneMask rest;

  EachLane begin() const { return *this; }
  static EachLane end() { return {0}; }
  unsigned operator*() const { return first_lane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const EachLane&) const = default;
};

}  // namespace gpulab
