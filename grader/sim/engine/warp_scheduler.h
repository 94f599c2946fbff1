// Runs one warp: splits it at branches, and joins its lanes again.
#pragma once

#include "sim/engine/worker.h"

namespace gpulab::sim {

// Until every lane has finished, waits or has yielded.
void run_warp(Warp& warp);

// For when the meter asks for a pause. Ends the launch if it is over budget, or can never end.
void stop_if_stuck(BlockIndex at, Warp& warp);

// Adds lanes to the warp's groups, joining any that are in the same place and state.
void park(Warp& warp, Group group);

// Makes the groups that are in this state ready.
void wake(Warp& warp, Group::State sleeping);

}  // namespace gpulab::sim
