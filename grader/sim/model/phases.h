// What an average block asks of the chip in each phase: a barrier ends one, and so does the end of
// an outermost loop.
#pragma once

#include <vector>

#include "sim/model/analysis.h"
#include "sim/model/counters.h"
#include "sim/model/demand.h"
#include "sim/model/workload.h"

namespace gpulab::sim::model {

// Summed over the times that the block gets there.
struct Phase {
  Demand demand;
  double lone_cycles = 0;  // of one warp that never has to queue
  double barriers = 0;
  double turns = 1;  // of its longest loop with no barrier in it, each time
};

// Code that few blocks reach, such as that with which the last one adds up the others' sums. It is
// taken to be one block's.
struct RarePath {
  double instructions = 0;  // of a warp
  double cycles = 0;
};

struct AverageBlock {
  std::vector<Phase> phases;
  // The instructions that its lone cycles are for, and what each further one in its loops would
  // add.
  double path = 0;
  double cycles_in_loops = 0;
  RarePath rare;
};

AverageBlock average_block(const Analysis& analysis, const Workload& work);

// Over a whole launch.
struct Effort {
  Demand demand;
  double waiting = 0;  // in proportion to the part that it has in a lone warp's time

  void add(const Effort& other, double times = 1) {
    demand.add(other.demand, times);
    waiting += other.waiting * times;
  }
};

struct StepEffort {
  Effort ops;        // its machine instructions
  Effort local_ops;  // but for those that access local memory
  Effort requests;   // what depends on their operands
};

// The same demands by PTX instruction, and not by phase. They explain a time, and do not set it.
std::vector<StepEffort> step_efforts(const Analysis& analysis, const Workload& work);

}  // namespace gpulab::sim::model
