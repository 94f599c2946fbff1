// What a launch's memory requests ask of L1, L2 and DRAM, and how long each one waits.
#pragma once

#include <vector>

#include "sim/model/demand.h"
#include "sim/model/locality.h"
#include "sim/model/tally.h"

namespace gpulab::sim::model {

struct RequestTiming {
  Demand demand;       // of all the requests
  double latency = 0;  // of one, on average, with the chip otherwise idle
};

// One for each element of `counts.traffic`. `waves` is the grid over what the chip holds at once.
// Data that fits in L2 is taken to be there already, as it is after a copy or an earlier launch.
std::vector<RequestTiming> time_requests(const Code& code, const Counts& counts,
                                         const Locality& locality, double blocks, double waves);

}  // namespace gpulab::sim::model
