// Findings about work that nothing orders.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

// Reports those between two streams, or two nodes of a graph. Null where nothing is checked.
WorkQueue::OnConflict conflict_reporter(Context& context);

// Between the host, whose own line is left to the caller, and work that it has not waited for.
Finding host_conflict(Context& context, const Use& work, bool host_writes);

}  // namespace gpulab::sim
