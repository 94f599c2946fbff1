// Runs one thread block: each warp in turn, as far as it can go, or all of them in step.
#pragma once

#include "sim/engine/lockstep.h"
#include "sim/engine/worker.h"

namespace gpulab::sim {

enum class Turn {
  finished,
  yielded,  // it can go on, but may be working in vain until another block has run
  waiting,  // for a word to change
};

Turn run_block(Block& block, Lockstep* lockstep = nullptr);

}  // namespace gpulab::sim
