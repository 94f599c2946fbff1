#include "sim/checks/ordering.h"

#include <algorithm>

namespace gpulab::sim {
namespace {

using Key = VectorClock::Key;
using Lane = WarpOrder::Lane;

// One entry of a clock can speak for a thread, for a whole warp, for a whole block, or for
// the reads of a whole block.
constexpr Key kThreadSlots = 1024;
Key thread_key(std::uint64_t block, unsigned thread) { return block * 2 * kThreadSlots + thread; }
Key warp_key(std::uint64_t block, unsigned warp) { return thread_key(block, kThreadSlots + warp); }
Key block_key(std::uint64_t block) { return warp_key(block, kWarpSize); }
Key reads_key(std::uint64_t block) { return block_key(block) + 1; }

VectorClock joined(VectorClock clock, const VectorClock& other) {
  clock.join(other);
  return clock;
}

bool covers(const VectorClock& clock, std::uint64_t block, Epoch earlier, bool is_read) {
  const unsigned thread = epoch::thread(earlier);
  return earlier < clock.at(block_key(block)) ||
         earlier < clock.at(warp_key(block, thread / kWarpSize)) ||
         earlier < clock.at(thread_key(block, thread)) ||
         (is_read && earlier < clock.at(reads_key(block)));
}

// By one of the clocks that the thread at `mine` has, or its whole block.
bool has_learnt(VectorClock Knowledge::* clock, std::uint64_t block, Epoch earlier, bool is_read,
                Epoch mine, const WarpOrder& order) {
  const unsigned lane = epoch::thread(mine) % kWarpSize;
  return covers(order.block->learnt.*clock, block, earlier, is_read) ||
         (!order.lanes.empty() && covers(order.lanes[lane].learnt.*clock, block, earlier, is_read));
}

void add_lanes(VectorClock& clock, const WarpOrder& order, LaneMask lanes, Epoch time) {
  const std::uint64_t block = order.block->block;
  if (time == 0) return;
  if (lanes == order.launched) return clock.advance(warp_key(block, order.index), time);
  for (const unsigned lane : EachLane{lanes}) {
    clock.advance(thread_key(block, order.index * kWarpSize + lane), time);
  }
}

// Calls visit(some) for each stretch of `lanes` in which `field` is alike. Mostly there is one.
template <class Field, class Visit>
void for_each_alike(const WarpOrder& order, LaneMask lanes, Field field, Visit visit) {
  while (lanes != 0) {
    const Lane& model = order.lanes[first_lane(lanes)];
    LaneMask alike = 0;
    for (const unsigned lane : EachLane{lanes}) {
      if (!(order.lanes[lane].*field == model.*field)) break;
      alike |= lane_bit(lane);
    }
    visit(alike);
    lanes &= ~alike;
  }
}

// All that some lanes have learnt or fenced, beyond what their block has.
Knowledge gather(const WarpOrder& order, LaneMask lanes) {
  Knowledge all;
  if (order.lanes.empty()) return all;
  const auto first = [&](LaneMask some) -> const Lane& { return order.lanes[first_lane(some)]; };
  for_each_alike(order, lanes, &Lane::learnt, [&](LaneMask some) { all.join(first(some).learnt); });
  const auto fences = [&](Epoch Lane::* fence) {
    VectorClock own;
    for_each_alike(order, lanes, fence,
                   [&](LaneMask some) { add_lanes(own, order, some, first(some).*fence); });
    return own;
  };
  bool has_block_fence = false;
  for (const unsigned lane : EachLane{lanes}) {
    has_block_fence |= order.lanes[lane].block_fence != order.lanes[lane].device_fence;
  }
  const VectorClock in_block = fences(&Lane::block_fence);
  all.join({{}, in_block, has_block_fence ? fences(&Lane::device_fence) : in_block});
  return all;
}

void teach(WarpOrder& order, LaneMask lanes, const Knowledge& news) {
  if (news == Knowledge{}) return;
  order.lanes.resize(kWarpSize);
  order.lanes_differ |= lanes != order.launched;
  for_each_alike(order, lanes, &Lane::learnt, [&](LaneMask some) {
    Knowledge learnt = order.lanes[first_lane(some)].learnt;
    learnt.join(news);
    for (const unsigned lane : EachLane{some}) order.lanes[lane].learnt = learnt;
  });
}

// What barriers and whole warp syncs have told every lane of the warp.
VectorClock known_to_warp(const WarpOrder& order) {
  const BlockOrder& block = *order.block;
  VectorClock known = block.learnt.known;
  if (block.barrier > block.start) known.advance(block_key(block.block), block.barrier);
  if (order.synced > block.barrier) add_lanes(known, order, order.launched, order.synced);
  return known;
}

// Adds what else happens before a lane's next access, but for its own accesses.
void add_known_to_lane(VectorClock& known, const WarpOrder& order, unsigned lane) {
  if (!order.lanes.empty()) known.join(order.lanes[lane].learnt.known);
  for (unsigned other = 0; other < order.pairs.size(); ++other) {
    const Epoch met = order.pairs[lane][other];
    if (met > order.synced) add_lanes(known, order, lane_bit(other), met);
  }
}

// Every block has its shared memory at the same addresses, so a word goes by where its bytes are.
Address key_of(const Region& region, std::size_t word) {
  return (region.is_distributed ? std::bit_cast<Address>(region.data) : region.address) +
         word * kWordBytes;
}

void forget_lanes(WarpOrder& order) {
  order.lanes.clear();
  order.lanes_differ = false;
  order.pairs.clear();
  order.by_warp.clear();
}

}  // namespace

void Knowledge::join(const Knowledge& other) {
  // Mostly they are one tree, and so they should stay.
  const bool same_in_block = in_block == known && other.in_block == other.known;
  const bool same_fenced = fenced == in_block && other.fenced == other.in_block;
  const bool same_acquired = acquired == fenced && other.acquired == other.fenced;
  known.join(other.known);
  in_block = same_in_block ? known : joined(in_block, other.in_block);
  fenced = same_fenced ? in_block : joined(fenced, other.fenced);
  acquired = same_acquired ? fenced : joined(acquired, other.acquired);
}

void Ordering::start(BlockOrder& order, std::uint64_t block) {
  order.block = block;
  resume(order);
  order.start = order.barrier = order.slice;
  order.learnt = {};
  order.barriers.clear();
  order.shared_words.clear();
  order.has_observed = order.has_waited = false;
  std::ranges::for_each(order.warps, forget_lanes);
}

void Ordering::resume(BlockOrder& order) {
  order.slice = tick();
  slices_.push_back({order.slice, order.block});
}

void Ordering::sync_block(BlockOrder& order) {
  order.barrier = tick();
  for (WarpOrder& warp : order.warps) {
    if (!warp.lanes.empty()) order.learnt.join(gather(warp, warp.launched));
    forget_lanes(warp);
  }
}

void Ordering::sync_grid() {
  launch_start_ = tick();
  global_words_.clear();
}

void Ordering::sync_cluster(std::span<BlockOrder* const> blocks) {
  Knowledge all;
  for (BlockOrder* block : blocks) {
    sync_block(*block);
    all.join(block->learnt);
    all.known.advance(block_key(block->block), block->barrier);
  }
  all.acquired = all.known;
  for (BlockOrder* block : blocks) block->learnt = all;
}

void Ordering::sync_lanes(WarpOrder& order, LaneMask lanes, LaneMask alive) {
  const Epoch time = tick();
  if ((alive & ~lanes) == 0) {
    order.synced = time;
    if (!std::exchange(order.lanes_differ, false)) return;
    const Knowledge all = gather(order, order.launched);
    order.lanes.assign(kWarpSize, {all});
    return;
  }
  if (order.lanes_differ) teach(order, lanes, gather(order, lanes));
  order.pairs.resize(kWarpSize);
  // Each lane also learns what the others in the sync had learnt.
  WarpOrder::Times known{};
  for (const unsigned lane : EachLane{lanes}) {
    for (unsigned other = 0; other < kWarpSize; ++other) {
      known[other] = std::max(known[other], order.pairs[lane][other]);
    }
  }
  for (const unsigned lane : EachLane{lanes}) known[lane] = time;
  for (const unsigned lane : EachLane{lanes}) order.pairs[lane] = known;
}

void Ordering::arrive(WarpOrder& order, LaneMask lanes, BarrierPhases& barrier, bool leaves_block) {
  Knowledge& arriving = barrier.arriving;
  if (leaves_block) arriving.known.join(known_to_warp(order));
  arriving.join(gather(order, lanes));
  add_lanes(arriving.known, order, lanes, tick());
  if (lanes != order.launched) {
    if (order.synced > order.block->barrier) {
      add_lanes(arriving.known, order, order.launched, order.synced);
    }
    for (const unsigned lane : EachLane{lanes}) add_known_to_lane(arriving.known, order, lane);
  }
  if (leaves_block) arriving.acquired = arriving.known;
}

void Ordering::complete(BarrierPhases& barrier) {
  barrier.completed.join(std::exchange(barrier.arriving, {}));
}

void Ordering::pass(WarpOrder& order, LaneMask lanes, const BarrierPhases& barrier) {
  const BlockOrder& block = *order.block;
  const Knowledge& completed = barrier.completed;
  teach(order, lanes, completed);
  if (lanes != order.launched) return;
  order.by_warp.resize(kWarpSize);
  for (unsigned warp = 0; warp < block.warps.size(); ++warp) {
    order.by_warp[warp] =
        std::max(order.by_warp[warp], completed.known.at(warp_key(block.block, warp)));
  }
}

void Ordering::add_to_completed(WarpOrder& order, LaneMask lanes, Address barrier) {
  add_lanes(order.block->barriers[barrier].completed.known, order, lanes, tick());
}

void Ordering::fence(WarpOrder& order, LaneMask lanes, FenceScope scope) {
  const Epoch time = tick();
  const VectorClock common = known_to_warp(order);
  order.lanes.resize(kWarpSize);
  order.lanes_differ = true;
  const auto fence_alike = [&](LaneMask some) {
    VectorClock known = common;
    add_known_to_lane(known, order, first_lane(some));
    for (const unsigned index : EachLane{some}) {
      Lane& lane = order.lanes[index];
      lane.learnt.in_block = known;
      lane.block_fence = time;
      if (scope == FenceScope::block) continue;
      lane.learnt.fenced = lane.learnt.acquired = known;
      lane.device_fence = time;
    }
  };
  if (order.pairs.empty()) return for_each_alike(order, lanes, &Lane::learnt, fence_alike);
  for (const unsigned lane : EachLane{lanes}) fence_alike(lane_bit(lane));
}

void Ordering::release(WarpOrder& order, Epoch write, const Region& region, std::size_t word,
                       FenceScope own, bool sets_flag) {
  BlockOrder& block = *order.block;
  const unsigned lane = epoch::thread(write) % kWarpSize;
  Knowledge carried = gather(order, lane_bit(lane));
  carried.join(block.learnt);
  if (own != FenceScope::none) {
    carried.in_block = known_to_warp(order);
    add_known_to_lane(carried.in_block, order, lane);
    add_lanes(carried.in_block, order, lane_bit(lane), tick());
    if (own == FenceScope::device) carried.fenced = carried.in_block;
  }
  const bool has_fenced = !carried.in_block.is_empty();
  if (sets_flag && block.barrier > block.start) {
    const bool are_alike = carried.in_block == carried.fenced;
    carried.fenced.advance(reads_key(block.block), block.barrier);
    if (are_alike) carried.in_block = carried.fenced;
  }
  if (carried.in_block.is_empty()) return;
  Released& released =
      (region.is_of_one_block() ? block.shared_words : global_words_)[key_of(region, word)];
  if (has_fenced) released.last_write = write;
  released.to_all.join(carried.fenced);
  if (carried.in_block != carried.fenced) released.to_block[block.block].join(carried.in_block);
}

void Ordering::acquire(WarpOrder& order, unsigned lane, const Region& region, std::size_t word,
                       bool is_complete) {
  const Words& words = region.is_of_one_block() ? order.block->shared_words : global_words_;
  const auto found = words.find(key_of(region, word));
  if (found == words.end()) return;
  const Released& released = found->second;
  VectorClock all = released.to_all;
  const auto own = released.to_block.find(order.block->block);
  if (own != released.to_block.end()) all.join(own->second);
  teach(order, lane_bit(lane), {all, all, released.to_all, is_complete ? all : VectorClock()});
}

bool Ordering::happens_before(Epoch earlier, bool is_read, Epoch mine,
                              const WarpOrder& order) const {
  if (earlier < launch_start_) return true;
  const std::uint64_t block = block_of(earlier);
  const unsigned lane = epoch::thread(mine) % kWarpSize;
  if (block == order.block->block) {
    if (BarrierClock{0, 0, order.block->barrier, order.synced}.orders(earlier, mine)) return true;
    const bool is_own_warp = ((earlier ^ mine) & epoch::kWarpBits) == 0;
    if (is_own_warp && !order.pairs.empty() &&
        earlier < order.pairs[lane][epoch::thread(earlier) % kWarpSize]) {
      return true;
    }
  }
  return has_learnt(&Knowledge::known, block, earlier, is_read, mine, order);
}

bool Ordering::lacks_warp_barrier(Epoch store, Epoch mine, const WarpOrder& order) const {
  const Epoch difference = store ^ mine;
  return (difference & epoch::kWarpBits) == 0 && (difference & epoch::kThreadBits) != 0 &&
         store >= std::max(order.block->barrier, order.warp_barrier) &&
         block_of(store) == order.block->block &&
         !has_learnt(&Knowledge::known, order.block->block, store, false, mine, order);
}

bool Ordering::lacks_acquire(Epoch store, Epoch mine, const WarpOrder& order) const {
  const std::uint64_t block = block_of(store);
  return block != order.block->block &&
         !has_learnt(&Knowledge::acquired, block, store, false, mine, order);
}

Epoch Ordering::learnt_of_warp(const WarpOrder& order, unsigned lane, unsigned warp) {
  if (order.lanes.empty()) return 0;
  return order.lanes[lane].learnt.known.at(warp_key(order.block->block, warp));
}

bool Ordering::has_released(Epoch write, const Region& region, std::size_t word,
                            const BlockOrder& order) const {
  const Words& words = region.is_of_one_block() ? order.shared_words : global_words_;
  const auto found = words.find(key_of(region, word));
  return found != words.end() && found->second.last_write >= epoch::time(write);
}

std::uint64_t Ordering::block_of(Epoch epoch) const {
  if (epoch >= slices_.back().start) return slices_.back().block;
  const auto next = std::upper_bound(slices_.begin(), slices_.end(), epoch,
                                     [](Epoch time, const Slice& s) { return time < s.start; });
  return std::prev(next)->block;
}

}  // namespace gpulab::sim
