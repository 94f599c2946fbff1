// Runs a queued launch, and takes in its findings, counters, output and faults.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

void tell_progress(const Context& context, Progress progress);

Cost run_kernel(Context& context, const Launch& launch, const Compiled& compiled,
                Footprint* footprint);

}  // namespace gpulab::sim
