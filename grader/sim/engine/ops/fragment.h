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
    if (role == accumulator || element_bits == 16) return 2;
    return element_bits == 8 ? 4 : 1;
  }
  constexpr unsigned tile_length() const { return 4 * per_lane(); }
  constexpr unsigned tiles() const { return lines / 8 * (length / tile_length()); }
  constexpr unsigned registers_per_tile() const { return element_bits >= 32 ? per_lane() : 1; }
  constexpr unsigned registers() const { return tiles() * registers_per_tile(); }

  // Calls visit(first line, first position) for each tile, in the order of their registers.
  template <class Visit>
  void for_each_tile(Visit visit) const {
    const bool along_lines = role == b;
    const unsigned slow_step = along_lines ? 8 : tile_length();
    const unsigned fast_step = along_lines ? tile_length() : 8;
    for (unsigned slow = 0; slow < (along_lines ? lines : length); slow += slow_step) {
      for (unsigned fast = 0; fast < (along_lines ? length : lines); fast += fast_step) {
        visit(along_lines ? slow : fast, along_lines ? fast : slow);
      }
    }
  }
};

}  // namespace gpulab::sim
