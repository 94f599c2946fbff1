// Runs all the warps of a block together, so that they share the cost of each op's dispatch and of
// each branch and barrier.
//
// The basic block that comes first is run next, by all the warps that have lanes there. So each
// warp splits and joins just as it would alone, and its counts are the same. Only the order among
// warps differs, which a kernel can tell only by atomics or by racing.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "sim/engine/worker.h"

namespace gpulab::sim {

class Lockstep {
 public:
  explicit Lockstep(Worker& worker) : worker_(worker) {}

  // Runs the ready warps as far as they can go. False if there are none, or if it has left some to
  // go on one by one.
  bool run_round(Block& block);

 private:
  static constexpr BlockIndex kNever = ~BlockIndex{0};

  // The lanes that wait to run a basic block.
  struct Stop {
    BlockIndex at = 0;
    WarpMask warps = 0;
    std::array<LaneMask, kWarpSize> lanes{};  // by warp
  };

  Stop& stop_at(BlockIndex at);
  void take_ready_groups(Warp& warp);
  bool release_collectives_of(WarpMask warps);
  template <class LanesOf>
  void set_running(WarpMask warps, LanesOf lanes_of);
  BlockIndex take_first_stop();
  void join_first_stop();
  void leave_running_at(BlockIndex at);
  void run_from(BlockIndex at);
  void pass_turnstile_if_all_are_past();
  void run_basic_block(const BasicBlock& block);
  template <class Visit>
  void for_each_running(Visit visit) {
    for (const unsigned index : EachLane{running_}) visit(warps_[index]);
  }
  BlockIndex branch(BlockIndex at);
  bool try_collective_together(BlockIndex at);
  bool try_barrier_together(const BasicBlock& block);
  void disband();

  Worker& worker_;
  Block* block_ = nullptr;
  std::deque<Stop> pool_;
  std::vector<Stop*> spare_;  // with no lanes
  std::vector<Stop*> stops_;  // the first to run is last
  Warp* warps_ = nullptr;
  WarpMask running_ = 0;
  WarpMask split_ = 0;  // those of them that have living lanes elsewhere
  unsigned running_lanes_ = 0;
  unsigned living_lanes_ = 0;
  bool counters_agree_ = false;  // see BasicBlock::changes_counter
  std::uint64_t phase_began_ = 0;
  BlockIndex end_of_atomics_ = kNever;  // while the block has yet to pass a turnstile
};

}  // namespace gpulab::sim
