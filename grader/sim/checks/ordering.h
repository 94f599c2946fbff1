// Happens-before among the threads of one launch: barriers, warp syncs, fences and atomics.
//
// Blocks run one after another on one clock, so an epoch's time also names its block. Across blocks
// the relation errs toward "ordered": a fence publishes all that its block has done, and an atomic
// read observes all that has been published. That can miss a race but never invents one.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/checks/epoch.h"
#include "sim/geometry.h"

namespace gpulab::sim {

struct BlockOrder {
  std::uint64_t block = 0;
  Epoch slice = 0;     // when it last began to run
  Epoch barrier = 0;   // its last barrier, or its start
  Epoch observed = 0;  // its last atomic read
};

struct WarpOrder {
  using PairTimes = std::array<std::array<Epoch, kWarpSize>, kWarpSize>;

  const BlockOrder* block = nullptr;
  Epoch synced = 0;                  // the last sync of all its lanes
  std::unique_ptr<PairTimes> pairs;  // when two lanes last met in a sync of only some
};

enum class Order { ordered, locked_without_fence, unordered };

class Ordering {
 public:
  explicit Ordering(Epoch& time) : now_(time), launch_start_(tick()) {}

  Epoch now() const { return now_; }
  Epoch tick() { return now_ += epoch::kTick; }
  Epoch launch_start() const { return launch_start_; }

  void start(BlockOrder& order, std::uint64_t block);
  void resume(BlockOrder& order);
  void pass_barrier(BlockOrder& order) { order.barrier = tick(); }
  void sync_lanes(WarpOrder& order, LaneMask lanes, LaneMask alive);
  void fence(const BlockOrder& order) { fences_[order.block] = tick(); }
  void unlock(const BlockOrder& order) { unlocks_[order.block] = tick(); }
  void observe(BlockOrder& order) { order.observed = tick(); }

  BarrierClock clock(const WarpOrder& order, bool in_shared_memory) const {
    const BlockOrder& block = *order.block;
    if (in_shared_memory) return {block.barrier, 0, block.barrier, order.synced};
    return {launch_start_, block.slice, block.barrier, order.synced};
  }

  // The full answer, for epochs that the clock does not settle.
  Order relate(Epoch earlier, Epoch mine, const WarpOrder& order) const;
  std::uint64_t block_of(Epoch epoch) const;

 private:
  struct Slice {
    Epoch start = 0;
    std::uint64_t block = 0;
  };

  Epoch& now_;
  Epoch launch_start_;
  std::vector<Slice> slices_;
  std::unordered_map<std::uint64_t, Epoch> fences_;  // each block's last
  std::unordered_map<std::uint64_t, Epoch> unlocks_;
};

}  // namespace gpulab::sim
