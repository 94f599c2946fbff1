// Runs a queued launch, and takes in its findings, counters, output and faults.
#pragma once

#include "sim/device/session.h"

namespace gpulab::sim {

void tell_progress(const Session& session, Progress progress);

Cost run_kernel(Session& session, const Launch& launch, const Compiled& compiled,
                Footprint* footprint);

}  // namespace gpulab::sim
