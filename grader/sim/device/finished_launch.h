// All that the device takes in from a launch that has run.
#pragma once

#include "sim/engine/launch.h"
#include "sim/model/counters.h"

namespace gpulab::sim {

struct FinishedLaunch {
  LaunchResult result;
  KernelReport report;
  bool has_findings = false;
};

}  // namespace gpulab::sim
