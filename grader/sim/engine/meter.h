// Counts what a launch executes, holds it to its budget, and reports its progress.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/engine/launch.h"
#include "sim/engine/program.h"

namespace gpulab::sim {

// Ends a launch early.
struct Halt {
  Stop stop = Stop::none;
};

class Meter {
 public:
  Meter(const Program& program, const LaunchOptions& options);

  // False now and then, when it is time to `pause`.
  bool count(BlockIndex index, const BasicBlock& block, LaneMask lanes) {
    Count& count = counts_[index];
    ++count.warps;
    if (lanes != kAllLanes) count.missing_lanes += std::popcount(~lanes);
    return (executed_ += block.weight) < next_pause_;
  }
  // `stalled` if no block has finished since the last pause, and no end is in sight.
  enum class Pace { moving, stalled, over_budget };
  Pace pause();

  void count_split(BlockIndex index) { ++counts_[index].splits; }
  void count_block(std::uint64_t instructions, unsigned threads, unsigned idle_threads);

  std::uint64_t executed() const { return executed_; }

  // After an error that may keep loops from ending, such as garbage that steers a thread. The
  // launch goes on a little longer, in case the cause turns out to be a race, and then stops
  // quietly.
  void wind_down();

  Profile profile() const;

 private:
  struct Count {
    std::uint64_t warps = 0;
    std::uint64_t missing_lanes = 0;
    std::uint64_t splits = 0;
  };

  std::uint64_t executed_ = 0;
  std::uint64_t next_pause_ = 0;
  std::vector<Count> counts_;
  std::uint64_t blocks_at_pause_ = 0;
  std::optional<std::uint64_t> quiet_end_;
  const Program& program_;
  const LaunchOptions& options_;
  Profile totals_;
};

}  // namespace gpulab::sim
