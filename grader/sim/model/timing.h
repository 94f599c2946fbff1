// The time model: from what a launch did to how long an H100 would take. See docs/time-model.md.
#pragma once

#include "sim/model/counters.h"
#include "sim/model/phases.h"

namespace gpulab::sim::model {

ModelledTime model_time(const Analysis& analysis, const Workload& workload);

}  // namespace gpulab::sim::model
