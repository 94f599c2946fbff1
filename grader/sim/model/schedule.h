// How long a warp would take with an SM to itself, had ptxas scheduled its code.
#pragma once

#include <cstddef>
#include <vector>

#include "sim/model/code.h"

namespace gpulab::sim::model {

// One execution of a step in one launch, on average.
struct StepTiming {
  double warps = 0;    // how often it ran
  double slots = 0;    // cycles before the warp can issue again
  double latency = 0;  // cycles before its result is ready
  bool is_global = false;
};

// Straight-line code, within which ptxas moves instructions freely.
struct Stretch {
  std::size_t begin = 0;
  std::size_t end = 0;
};

class Schedule {
 public:
  explicit Schedule(const Code& code);

  const std::vector<Stretch>& stretches() const { return stretches_; }

  // For each stretch, the cycles that all its executions take. `registers` bounds the loads that
  // can be in flight.
  std::vector<double> cycles(const std::vector<StepTiming>& timings, unsigned registers) const;

 private:
  // A load that is first needed in another stretch, or in the next turn of its loop.
  struct Prefetch {
    std::size_t step = 0;
    std::size_t from = 0;  // stretches
    std::size_t to = 0;
    std::size_t loop_begin = 0;
    std::size_t loop_end = 0;
    unsigned turns = 0;  // of the loop, that begin in between
  };

  void find_stretches();
  void find_prefetch(std::size_t step);
  std::size_t stretch_of(std::size_t step) const;
  void add_prefetch_stalls(const std::vector<StepTiming>& timings,
                           std::vector<double>& cycles) const;

  const Code& code_;
  std::vector<Stretch> stretches_;
  std::vector<Prefetch> prefetches_;
};

}  // namespace gpulab::sim::model
