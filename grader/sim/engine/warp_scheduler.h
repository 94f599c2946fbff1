// Runs one warp: splits it at branches, and joins its lanes again.
#pragma once

#include "sim/engine/worker.h"

namespace gpulab::sim {

// Until every lane has finished, waits at a barrier or has yielded.
void run_warp(Warp& warp);

// Adds lanes to the warp's groups, joining any that are in the same place and state.
void park(Warp& warp, Group group);

// Called by an op that reads memory which another thread may be about to change. A warp that keeps
// doing so yields to the others.
void note_poll(const Op& op, Warp& warp);
// Called by an op that may draw the number of a job from a counter. A warp that comes back for more
// yields, or the first block would do all the work.
void note_draw(const Op& op, Warp& warp);
// Lets other warps run at the end of this basic block.
void yield_soon(Warp& warp);

}  // namespace gpulab::sim
