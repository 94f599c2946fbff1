// Counts what a launch executes, holds it to its budget, and reports its progress.
#pragma once

#include <cstdint>
#include <map>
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
  bool count(BlockIndex index, const BasicBlock& block, unsigned warps, unsigned missing_lanes) {
    Count& count = counts_[index];
    count.warps += warps;
    count.missing_lanes += missing_lanes;
    return (executed_ += std::uint64_t{block.weight} * warps) < next_pause_;
  }
  // `stalled` if no block has finished for millions of instructions, and no end is in sight.
  enum class Pace { moving, stalled, over_budget };
  Pace pause();

  void count_splits(BlockIndex index, unsigned warps) { counts_[index].splits += warps; }
  void count_groups(const ir::Instruction* match, unsigned groups) { groups_[match] += groups; }
  void count_block(std::uint64_t instructions, unsigned threads, unsigned idle_threads);

  std::uint64_t executed() const { return executed_; }

  // After an error that may keep loops from ending, such as garbage that steers a thread. The
  // launch goes on a little longer, in case the cause turns out to be a race, and then stops
  // quietly.
  void wind_down();

  // Takes in what another worker counted of the same launch.
  void join(const Meter& other);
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
  std::map<const ir::Instruction*, std::uint64_t> groups_;
  std::uint64_t next_review_;  // of whether blocks still finish
  std::uint64_t blocks_at_review_ = 0;
  std::optional<std::uint64_t> quiet_end_;
  const Program& program_;
  const LaunchOptions& options_;
  Profile totals_;
};

}  // namespace gpulab::sim
