// Findings about work that nothing orders.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

// Reports those between two streams, or two nodes of a graph. Null where nothing is checked.
WorkQueue::OnConflict conflict_reporter(Context& context);

// Between work that a kernel has issued, or between such work and that kernel.
Finding child_conflict(Context& context, const Use& earlier, const Use& later, bool is_with_parent,
                       bool is_harmless);

// Between the host, whose own line is left to the caller, and work that it has not waited for.
Finding host_conflict(Context& context, const Use& work, bool host_writes);

}  // namespace gpulab::sim
