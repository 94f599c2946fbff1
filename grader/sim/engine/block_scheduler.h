// Runs one thread block: each warp in turn up to the next barrier.
#pragma once

#include "sim/engine/worker.h"

namespace gpulab::sim {

// What a barrier's control op computes from its predicate, in `Op::mode`.
enum class BarrierVote : std::uint32_t { none, count, all, any };

// True when the block has finished; false when it is waiting for another block.
bool run_block(Block& block);

}  // namespace gpulab::sim
