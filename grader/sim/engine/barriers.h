// A block's sixteen barriers. `__syncthreads()` is number 0, with no count.
//
// A barrier's control op takes its number, its count of threads (0 for all) and, if it has a vote,
// a predicate. Its `mode` is a BarrierMode. With `warpgroup`, four warps meet at their own barrier.
#pragma once

#include "sim/engine/worker.h"

namespace gpulab::sim {

enum class BarrierMode : std::uint32_t {
  syncthreads,
  wait,
  arrive,
  count,
  all,
  any,
  warpgroup,
  cluster_arrive,
  cluster_wait
};

// For a warp that has run as far as it can: it arrives if all its lanes are at a barrier. That, or
// its end, may complete one.
void settle_barriers(Warp& warp);

// For a block that can never go on: ends the launch if a warpgroup waits for warps that have ended,
// or are at other barriers.
void halt_if_warpgroup_is_short(Block& block);

// For a block whose threads all wait at barriers. Ends the launch, unless that is only a sample.
void break_starved_barriers(Block& block);

}  // namespace gpulab::sim
