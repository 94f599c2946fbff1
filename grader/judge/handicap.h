// Rewrites an answer's own kernels so that they cannot do some kind of work. Libraries' kernels
// are left able, since what they do is not the answer's work.
#pragma once

#include <cstdint>

#include "sim/ir/module.h"

namespace gpulab::judge {

// Each leaves kernels less able than the one before.
enum class Handicap : std::uint8_t {
  // Whatever brings two loaded values together goes wrong: arithmetic, an atomic, or a comparison.
  // Arithmetic that only hands on an operand still works, so `x * 1 + 0 * y` gives x.
  cannot_combine,
  cannot_compute,  // the same, for any arithmetic on one loaded value too, or on floats
  only_moves,      // the same, with no allowance for arithmetic that changes nothing
  does_nothing,
};

void apply_handicap(Handicap handicap, sim::ir::Module& module);

// At most this many instructions stand for each of the original's.
inline constexpr int kHandicapSlowdown = 6;

}  // namespace gpulab::judge
