// Proves that a thread can never leave the loop that it is in.
#pragma once

#include "sim/engine/worker.h"

namespace gpulab::sim {

// For a lane that is about to run the basic block `at`. Returns the jump that closes its endless
// loop, or null if the lane may yet finish.
const ir::Instruction* find_endless_loop(const Warp& warp, unsigned lane, BlockIndex at);

}  // namespace gpulab::sim
