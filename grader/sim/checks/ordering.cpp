#include "sim/checks/ordering.h"

#include <algorithm>

namespace gpulab::sim {

void Ordering::start(BlockOrder& order, std::uint64_t block) {
  order = {.block = block};
  resume(order);
  order.barrier = order.slice;
}

void Ordering::resume(BlockOrder& order) {
  order.slice = tick();
  slices_.push_back({order.slice, order.block});
}

void Ordering::sync_lanes(WarpOrder& order, LaneMask lanes, LaneMask alive) {
  const Epoch time = tick();
  if ((alive & ~lanes) == 0) {
    order.synced = time;
    return;
  }
  if (!order.pairs) order.pairs = std::make_unique<WarpOrder::PairTimes>();
  // Each lane also learns what the others in the sync had learnt.
  std::array<Epoch, kWarpSize> known{};
  for (const unsigned lane : EachLane{lanes}) {
    for (unsigned other = 0; other < kWarpSize; ++other) {
      known[other] = std::max(known[other], (*order.pairs)[lane][other]);
    }
  }
  for (const unsigned lane : EachLane{lanes}) known[lane] = time;
  for (const unsigned lane : EachLane{lanes}) (*order.pairs)[lane] = known;
}

Order Ordering::relate(Epoch earlier, Epoch mine, const WarpOrder& order) const {
  if (earlier < launch_start_) return Order::ordered;
  const std::uint64_t block = block_of(earlier);
  if (block == order.block->block) {
    const BarrierClock within_block{0, 0, order.block->barrier, order.synced};
    if (within_block.orders(earlier, mine)) return Order::ordered;
    if (order.pairs && ((earlier ^ mine) & epoch::kWarpBits) == 0) {
      const auto& known = (*order.pairs)[epoch::thread(mine) % kWarpSize];
      if (earlier < known[epoch::thread(earlier) % kWarpSize]) return Order::ordered;
    }
  }
  // A plain store after a fence, seen by atomics, is how many textbooks release a lock.
  if (((earlier ^ mine) & epoch::kAtomic) != 0 &&
      fences_.contains((mine & epoch::kAtomic) != 0 ? block : order.block->block)) {
    return Order::ordered;
  }
  if (earlier >= order.block->observed) return Order::unordered;
  const auto published_by = [&](const auto& events) {
    const auto last = events.find(block);
    return last != events.end() && earlier < last->second;
  };
  if ((earlier & epoch::kAtomic) != 0 || published_by(fences_)) return Order::ordered;
  return published_by(unlocks_) ? Order::locked_without_fence : Order::unordered;
}

std::uint64_t Ordering::block_of(Epoch epoch) const {
  if (epoch >= slices_.back().start) return slices_.back().block;
  const auto next = std::upper_bound(slices_.begin(), slices_.end(), epoch,
                                     [](Epoch time, const Slice& s) { return time < s.start; });
  return std::prev(next)->block;
}

}  // namespace gpulab::sim
