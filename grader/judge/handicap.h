// Rewrites an answer's own kernels so that they cannot do some kind of work. Libraries' kernels
// are left able, since what they do is not the answer's work.
#pragma once

#include <compare>
#include <cstdint>

#include "sim/ir/module.h"

namespace gpulab::judge {

struct Handicap {
  // Each leaves kernels less able than the one before.
  enum Kind : std::uint8_t {
    // Whatever brings two loaded values together goes wrong, but only at one time in `period`. So
    // the more such steps lead to an output, the surer it is to change: with a period of 64, the
    // result of one addition nearly always survives, and a sum of 256 terms 2 times in 100.
    slips,
    // It always goes wrong: arithmetic, an atomic, or a comparison. Arithmetic that only hands on
    // an operand still works, so `x * 1 + 0 * y` gives x.
    cannot_combine,
    cannot_compute,  // the same, for any arithmetic on one loaded value too, or on floats
    only_moves,      // the same, with no allowance for arithmetic that changes nothing
    does_nothing,
  };

  Kind kind = does_nothing;
  unsigned period = 1;

  auto operator<=>(const Handicap&) const = default;
};

void apply_handicap(Handicap handicap, sim::ir::Module& module);

// At most this many instructions stand for each of the original's.
inline constexpr int kHandicapSlowdown = 8;

}  // namespace gpulab::judge
