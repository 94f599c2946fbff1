// The order in which an atomic serves the lanes of a warp, which CUDA leaves open.
#pragma once

#include <cstdint>

#include "chip/geometry.h"

namespace gpulab::sim {

// for (unsigned lane : AtomicTurns(lanes, order_seed))
//
// Lane `turn ^ flip` has each turn. So the seed 0 keeps the order of the lanes, an odd one reverses
// it, and any other swaps some halves, quarters or pairs.
class AtomicTurns {
 public:
  AtomicTurns(LaneMask lanes, std::uint64_t order_seed) : turns_{lanes} {
    if (order_seed == 0) return;
    flip_ = order_seed % 2 == 1 ? kWarpSize - 1 : 1 + order_seed / 2 % (kWarpSize - 1);
    if (lanes == kAllLanes) return;
    turns_ = {0};
    for (const unsigned lane : EachLane{lanes}) turns_.rest |= lane_bit(lane ^ flip_);
  }

  AtomicTurns begin() const { return *this; }
  static EachLane end() { return EachLane::end(); }
  unsigned operator*() const { return *turns_ ^ flip_; }
  void operator++() { ++turns_; }
  bool operator==(EachLane other) const { return turns_ == other; }

 private:
  EachLane turns_;
  unsigned flip_ = 0;
};

}  // namespace gpulab::sim
