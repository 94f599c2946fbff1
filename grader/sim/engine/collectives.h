// Brings together the lanes that a shuffle, a vote or a __syncwarp names.
//
// The control op's first input is the mask. Its second, if any, is the value that each lane brings,
// and is wide if `mode` says so. The op then runs with `Worker::exchange` filled in.
#pragma once

#include "sim/engine/worker.h"

namespace gpulab::sim {

constexpr std::uint32_t kBringsWideValue = 1;

// Runs the block's collective if every lane that it names is here.
bool try_collective(Warp& warp, const BasicBlock& block);

// For a warp with nothing else to run: lets waiting lanes go on. False if none can.
bool release_collectives(Warp& warp);

}  // namespace gpulab::sim
