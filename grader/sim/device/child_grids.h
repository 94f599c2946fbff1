// Runs a kernel that launches others, and then all that descends from it.
//
// CUDA does not promise that a child starts before its parent has ended, and here none does. What
// they touch is still compared as if they overlapped: the parent's accesses after a launch are
// taken as work in a stream of their own, which the child does not wait for.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

Cost run_with_children(Context& context, const Launch& launch, const Compiled& compiled,
                       Footprint* footprint);

}  // namespace gpulab::sim
