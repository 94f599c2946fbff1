// Happens-before among the threads of one launch: barriers, warp syncs, fences and atomics.
//
// Blocks run one after another on one clock, so a stamp's time also names its block. Across blocks
// the relation errs toward "ordered": a fence publishes all that its block has done, and an atomic
// read observes all that has been published. That can miss a race but never invents one.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/checks/stamp.h"
#include "sim/geometry.h"

namespace gpulab::sim {

struct BlockOrder {
  std::uint64_t block = 0;
  Stamp slice = 0;     // when it last began to run
  Stamp barrier = 0;   // its last barrier, or its start
  Stamp observed = 0;  // its last atomic read
};

struct WarpOrder {
  using PairTimes = std::array<std::array<Stamp, kWarpSize>, kWarpSize>;

  const BlockOrder* block = nullptr;
  Stamp synced = 0;                  // the last sync of all its lanes
  std::unique_ptr<PairTimes> pairs;  // when two lanes last met in a sync of only some
};

enum class Order { ordered, locked_without_fence, unordered };

class Ordering {
 public:
  explicit Ordering(Stamp& clock) : now_(clock), launch_start_(tick()) {}

  Stamp now() const { return now_; }
  Stamp tick() { return now_ += stamp::kTick; }
  Stamp launch_start() const { return launch_start_; }

  void start(BlockOrder& order, std::uint64_t block);
  void resume(BlockOrder& order);
  void pass_barrier(BlockOrder& order) { order.barrier = tick(); }
  void sync_lanes(WarpOrder& order, LaneMask lanes, LaneMask alive);
  void fence(const BlockOrder& order) { fences_[order.block] = tick(); }
  void unlock(const BlockOrder& order) { unlocks_[order.block] = tick(); }
  void observe(BlockOrder& order) { order.observed = tick(); }

  Horizon horizon(const WarpOrder& order, bool in_shared_memory) const {
    const BlockOrder& block = *order.block;
    if (in_shared_memory) return {block.barrier, 0, block.barrier, order.synced};
    return {launch_start_, block.slice, block.barrier, order.synced};
  }

  // The full answer, for stamps that the horizon does not settle.
  Order relate(Stamp earlier, Stamp mine, const WarpOrder& order) const;
  std::uint64_t block_of(Stamp stamp) const;

 private:
  struct Slice {
    Stamp start = 0;
    std::uint64_t block = 0;
  };

  Stamp& now_;
  Stamp launch_start_;
  std::vector<Slice> slices_;
  std::unordered_map<std::uint64_t, Stamp> fences_;  // each block's last
  std::unordered_map<std::uint64_t, Stamp> unlocks_;
};

}  // namespace gpulab::sim
