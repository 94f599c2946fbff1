// What a launch's memory requests ask of L1, L2 and DRAM, and how long each one waits.
#pragma once

#include <vector>

#include "sim/model/demand.h"
#include "sim/model/workload.h"

namespace gpulab::sim::model {

struct RequestTiming {
  Demand demand;       // of all the requests
  double latency = 0;  // of one that does not miss, with the chip otherwise idle
  MissChances chances;
  MissChances straggler_chances;  // for a lane that goes on after its neighbours
};

// Beyond L1, of a warp's store of so many bytes to the same place in each of its frames.
Demand local_store_demand(unsigned bytes);

// One for each element of `counts.traffic`.
std::vector<RequestTiming> time_requests(const Code& code, const Workload& work);

}  // namespace gpulab::sim::model
