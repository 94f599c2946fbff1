// How a matrix is spread over a warp's registers for the tensor cores.
#pragma once

#include <cstdint>

#include "sim/ir/module.h"

namespace gpulab::sim {

// A fragment is made of tiles of 8 lines: rows of A or of the accumulator, columns of B. Four
// neighbouring lanes share a line, and each holds a few neighbouring elements along it.
struct Fragment {
  enum Role : std::uint8_t { a, b, accumulator };

  Role role = a;
  unsigned lines = 0;
  unsigned length = 0;  // of a line: k, or for the accumulator n
  unsigned element_bits = 0;

  constexpr unsigned per_lane() const {
    if (role == accumulator) return 2;
    return element_bits >= 32 ? 1 : 32 / element_bits;
  }
  constexpr unsigned tile_length() const { return 4 * per_lane(); }
  constexpr unsigned tiles() const { return lines / 8 * (length / tile_length()); }
  constexpr unsigned registers_per_tile() const { return element_bits >= 32 ? per_lane() : 1; }
  constexpr unsigned registers() const { return tiles() * registers_per_tile(); }

  constexpr unsigned first_line(unsigned tile) const {
    return 8 * (role == b ? tile / (length / tile_length()) : tile % (lines / 8));
  }
  constexpr unsigned first_position(unsigned tile) const {
    return tile_length() * (role == b ? tile % (length / tile_length()) : tile / (lines / 8));
  }
};

}  // namespace gpulab::sim
