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
#include "sim/memory/shape.h"

namespace gpulab::sim {

using LaneAddresses = std::array<Address, kWarpSize>;

struct Pattern : Shape {
  // The cheapest way to load it.
  enum class Layout : std::uint8_t {
    scattered,
    rows,        // every octet is dense or idle, and has one element for each lane
    splats,      // the lanes of each octet share one address
    short_rows,  // of words: each four lanes are dense, as in a tile for the tensor cores
    windows,
    quads,  // of elements narrower than a word: each four lanes lie within 16 bytes
  };
  // A stretch of memory that is one vector long.
  struct Window {
    std::uint32_t offset = 0;
    std::uint16_t needed = 0;  // a bit for each of its words
    std::uint16_t serves = 0;  // a bit for each word of the result
  };
  static constexpr unsigned kMostWindows = 4;
  static constexpr unsigned kMostVectors = 8;

  // Works out the rest from the shape's offsets.
  void complete();
  // All that the history needs, for a shape that will not come again.
  void make_a_run_of_each_lane();

  alignas(64) std::array<std::uint64_t, kWarpSize> wide_offsets{};
  std::array<std::uint32_t, kWarpSize / kOctet> octet_offsets{};  // of its first active lane
  // Each vector of the result is picked from `window_count` windows, unless that is 0.
  alignas(64) std::array<std::uint32_t, std::size_t{2} * kWarpSize> picks{};
  std::array<std::array<Window, kMostVectors>, kMostWindows> windows{};
  unsigned window_count = 0;

  static constexpr unsigned kQuadBytes = 16;
  std::array<std::uint32_t, kWarpSize / 4> quad_offsets{};  // `picks` then holds bytes
  Layout layout = Layout::scattered;
  unsigned element_bytes = 0;
  Runs runs;
};

std::uint64_t hash_of(const Shape& shape);

class Patterns {
 public:
  // The pattern of this shape, which is made if it is new.
  const Pattern& find(const Shape& shape, unsigned element_bytes);

  std::size_t size() const { return used_; }
  void clear();

 private:
  std::vector<std::unique_ptr<Pattern>> pool_;
  std::size_t used_ = 0;
  std::uint64_t last_id_ = 0;
  std::unordered_map<std::uint64_t, const Pattern*> by_hash_;
};

}  // namespace gpulab::sim
