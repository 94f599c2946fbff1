// Findings about work that nothing orders.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

// Between two streams.
Finding stream_conflict(Context& context, const Use& earlier, const Use& later, bool is_harmless);

// Between the host, whose own line is left to the caller, and work that it has not waited for.
Finding host_conflict(Context& context, const Use& work, bool host_writes);

}  // namespace gpulab::sim
