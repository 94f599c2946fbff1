// Runs a queued launch, and takes in its findings, counters, output and faults.
#pragma once

#include "sim/device/context.h"

namespace gpulab::sim {

class DeviceRuntime;

void tell_progress(const Context& context, Progress progress);

// "kernel `add`"
std::string work_name(const Kernel& kernel);

// Leaves what the grid itself launches with `runtime`, which one that calls it must have.
Cost run_grid(Context& context, const Launch& launch, const Compiled& compiled,
              Footprint* footprint, DeviceRuntime* runtime = nullptr);

}  // namespace gpulab::sim
