// mbarrier, which `cuda::barrier` and `cuda::pipeline` are made of, and on which bulk copies end.
#pragma once

#include "sim/engine/async/async_work.h"

namespace gpulab::sim {

// Counts a copy's bytes as having come. Its destination stays in flight until a thread has waited.
void deliver(Delivery delivery, std::size_t bytes, Warp& warp, unsigned lane, Address barrier);

// For blocks that can never go on: ends the launch if any of their threads wait at an mbarrier.
void halt_if_stuck_at_mbarrier(const std::vector<Block*>& blocks);

}  // namespace gpulab::sim
