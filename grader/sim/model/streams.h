// How much of a launch's global traffic gets past L1, and how much of that past L2.
#pragma once

#include <vector>

#include "sim/model/workload.h"

namespace gpulab::sim::model {

// One instruction's, over the whole launch.
struct Misses {
  double sectors = 0;  // that reach L2
  double lines = 0;
  double waiting_share = 1;   // of the requests
  double bursts_in_line = 1;  // halves of it that have such a sector

  double scatter = 0;          // 1 if every lane has a line of its own
  double dram_share = 0;       // of the sectors and lines
  double dram_wait_share = 0;  // of the requests that wait
  double unfilled_share = 0;   // of what a store sends to DRAM: sectors that must be read first
  double repeated_share = 0;   // of the sectors: what another block fetches at about the same time

  double bursts() const { return lines * bursts_in_line; }
  double dram_bytes() const;  // if all went to DRAM
};

// One for each element of `counts.traffic`. Data that fits in L2 is taken to be there already, as
// it is after a copy or an earlier launch.
std::vector<Misses> find_misses(const Workload& work);

}  // namespace gpulab::sim::model
