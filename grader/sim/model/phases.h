// What an average block asks of the chip in each phase: a barrier ends one, and so does the end of
// an outermost loop.
#pragma once

#include <vector>

#include "sim/model/analysis.h"
#include "sim/model/counters.h"
#include "sim/model/demand.h"
#include "sim/model/locality.h"
#include "sim/model/tally.h"

namespace gpulab::sim::model {

struct Workload {
  double blocks = 0;
  double block_warps = 0;
  Occupancy occupancy;
  Counts counts;
  Locality locality;
};

// Summed over the times that the block gets there.
struct Phase {
  Demand demand;
  double lone_cycles = 0;  // of one warp that never has to queue
  double barriers = 0;
};

std::vector<Phase> find_phases(const Analysis& analysis, const Workload& work);

}  // namespace gpulab::sim::model
