// The time model: from what a launch did to how long an H100 would take. See docs/time-model.md.
#pragma once

#include "sim/model/counters.h"
#include "sim/model/locality.h"
#include "sim/model/schedule.h"
#include "sim/model/tally.h"

namespace gpulab::sim::model {

// What is known of a kernel before it runs.
struct Analysis {
  explicit Analysis(const Kernel& kernel) : code(kernel), schedule(code) {}

  Code code;
  Schedule schedule;
};

struct Workload {
  double blocks = 0;
  double block_warps = 0;
  KernelResources resources;
  Occupancy occupancy;
  Counts counts;
  Locality locality;
};

ModelledTime model_time(const Analysis& analysis, const Workload& workload);

}  // namespace gpulab::sim::model
