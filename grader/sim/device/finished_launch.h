// All that the device takes in from a launch that has run.
#pragma once

#include <vector>

#include "sim/engine/launch.h"
#include "sim/model/counters.h"

namespace gpulab::sim {

// An atomic both reads and writes.
struct AllocationUse {
  Allocation* allocation = nullptr;
  bool was_read = false;
  bool was_written = false;
};

struct FinishedLaunch {
  LaunchResult result;
  KernelReport report;
  std::vector<AllocationUse> uses;  // one for each allocation
  bool has_findings = false;
};

}  // namespace gpulab::sim
