// Enters and leaves device functions. Each parks the warp's active lanes where they go on.
#pragma once

#include "sim/engine/worker.h"

namespace gpulab::sim {

void enter_call(Warp& warp, const BasicBlock& caller);
void leave_call(Warp& warp);

}  // namespace gpulab::sim
