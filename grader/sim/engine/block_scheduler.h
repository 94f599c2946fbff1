// Runs one thread block: each warp in turn, as far as it can go.
#pragma once

#include "sim/engine/worker.h"

namespace gpulab::sim {

enum class Turn {
  finished,
  yielded,  // it can go on, but may be working in vain until another block has run
  waiting,  // for a word to change
};

Turn run_block(Block& block);

}  // namespace gpulab::sim
