#include "sim/engine/lockstep.h"

#include <algorithm>

#include "sim/engine/barriers.h"
#include "sim/engine/calls.h"
#include "sim/engine/collectives.h"
#include "sim/engine/warp_scheduler.h"

namespace gpulab::sim {
namespace {

// In warp instructions since the last barrier. Some warps may be going round a loop only because
// others never get their turn, as when they wait for a flag with no atomic. That is a race, and
// running one by one brings it out.
constexpr std::uint64_t kLongestNeglect = std::uint64_t{1} << 24;

}  // namespace

bool Lockstep::run_round(Block& block) {
  block_ = &block;
  warps_ = block.warps.data();
  if (block.instructions_so_far() == 0) {
    counters_agree_ = true;
    living_lanes_ = worker_.launch.block.count();
    if (worker_.isolation->turnstile) end_of_atomics_ = worker_.program.end_of_atomics;
  }
  phase_began_ = worker_.meter.executed();
  const WarpMask running = block.live & ~block.held;
  for (const unsigned index : EachLane{running}) take_ready_groups(block.warps[index]);
  if (stops_.empty()) return false;
  while (!stops_.empty() || release_collectives_of(running)) {
    if (worker_.meter.executed() - phase_began_ > kLongestNeglect && stops_.size() > 1) {
      counters_agree_ = false;
      disband();
      for (const unsigned index : EachLane{running}) run_warp(block.warps[index]);
      break;
    }
    run_from(take_first_stop());
  }
  for (const unsigned index : EachLane{running}) settle_barriers(block.warps[index]);
  return true;
}

Lockstep::Stop& Lockstep::stop_at(BlockIndex at) {
  auto place = stops_.end();
  while (place != stops_.begin() && place[-1]->at < at) --place;
  if (place != stops_.begin() && place[-1]->at == at) return *place[-1];
  if (spare_.empty()) spare_.push_back(&pool_.emplace_back());
  Stop* const stop = spare_.back();
  spare_.pop_back();
  stop->at = at;
  const auto later = place - stops_.begin();
  stops_.push_back(stop);
  for (auto i = std::ssize(stops_) - 1; i > later; --i) std::swap(stops_[i], stops_[i - 1]);
  return *stop;
}

void Lockstep::take_ready_groups(Warp& warp) {
  std::erase_if(warp.groups, [&](const Group& group) {
    if (group.state != Group::ready) return false;
    Stop& stop = stop_at(group.at);
    stop.warps |= lane_bit(warp.index);
    stop.lanes[warp.index] |= group.lanes;
    return true;
  });
}

bool Lockstep::release_collectives_of(WarpMask warps) {
  for (const unsigned index : EachLane{warps}) {
    Warp& warp = block_->warps[index];
    if (!warp.groups.empty() && release_collectives(warp)) take_ready_groups(warp);
  }
  return !stops_.empty();
}

// Of these warps, those for which lanes_of(warp) gives any lanes.
template <class LanesOf>
void Lockstep::set_running(WarpMask warps, LanesOf lanes_of) {
  WarpMask running = 0;
  WarpMask split = 0;
  unsigned count = 0;
  Warp* const all = warps_;
  for (const unsigned index : EachLane{warps}) {
    Warp& warp = all[index];
    const LaneMask lanes = warp.active = lanes_of(warp, index);
    count += std::popcount(lanes);
    running |= WarpMask{lanes != 0} << index;
    split |= WarpMask{lanes != warp.alive} << index;
  }
  running_ = running;
  split_ = split;
  running_lanes_ = count;
}

BlockIndex Lockstep::take_first_stop() {
  running_ = 0;
  const BlockIndex at = stops_.back()->at;
  join_first_stop();
  return at;
}

void Lockstep::join_first_stop() {
  Stop& stop = *stops_.back();
  set_running(running_ | std::exchange(stop.warps, 0), [&stop, running = running_](const Warp& warp,
                                                                                   unsigned index) {
    return std::exchange(stop.lanes[index], 0) | (warp.active & -(running >> index & 1));
  });
  spare_.push_back(&stop);
  stops_.pop_back();
}

void Lockstep::leave_running_at(BlockIndex at) {
  Stop& stop = stop_at(at);
  stop.warps |= running_;
  for_each_running([&](const Warp& warp) { stop.lanes[warp.index] |= warp.active; });
}

void Lockstep::run_from(BlockIndex at) {
  const BasicBlock* const blocks = worker_.program.blocks.data();
  for (;;) {
    const BasicBlock& block = blocks[at];
    if (at >= end_of_atomics_) pass_turnstile_if_all_are_past();
    block_->lengths.add(running_, block.weight);
    const unsigned warps = std::popcount(running_);
    if (!worker_.meter.count(at, block, warps, warps * kWarpSize - running_lanes_)) {
      stop_if_stuck(at, warps_[first_lane(running_)]);
    }
    if (block.changes_counter && running_lanes_ != living_lanes_) counters_agree_ = false;
    if (!block.ops.empty()) run_basic_block(block);
    switch (block.exit) {
      case Exit::jump:
      case Exit::wait:
        at = block.next;
        break;
      case Exit::branch:
        at = branch(at);
        break;
      case Exit::collective:
        if (!try_collective_together(at)) return;
        at = block.next;
        break;
      case Exit::barrier:
        if (!try_barrier_together(block)) {
          return for_each_running(
              [&](Warp& warp) { park(warp, {at, warp.active, Group::at_barrier}); });
        }
        at = block.next;
        break;
      case Exit::stop:
        living_lanes_ -= running_lanes_;
        return for_each_running([](Warp& warp) { warp.alive &= ~warp.active; });
      case Exit::call:
      case Exit::leave:
        counters_agree_ = false;  // under recursion, each lane gets its own back
        return for_each_running([&](Warp& warp) {
          block.exit == Exit::call ? enter_call(warp, block) : leave_call(warp);
          take_ready_groups(warp);
        });
    }
    if (stops_.empty()) continue;
    if (at > stops_.back()->at || worker_.meter.executed() - phase_began_ > kLongestNeglect) {
      return leave_running_at(at);
    }
    if (at == stops_.back()->at) join_first_stop();
  }
}

// The running lanes are further behind than any stop, but not than lanes that are parked.
void Lockstep::pass_turnstile_if_all_are_past() {
  const auto has_parked_lanes = [](const Warp& warp) { return !warp.groups.empty(); };
  if (std::ranges::any_of(block_->warps, has_parked_lanes)) return;
  if (auto& turnstile = worker_.isolation->turnstile) turnstile->pass();
  end_of_atomics_ = kNever;
}

void Lockstep::run_basic_block(const BasicBlock& block) {
  // Then the first warp's test will do for all.
  const bool tests_once = counters_agree_ && !worker_.tainted.any();
  const std::span<const Op> ops = block.ops;
  const std::size_t for_all = ops.size() - (tests_once ? block.uniform_test_ops : 0);
  worker_.branch = {};
  for (std::uint64_t rest = for_all > 0 ? running_ : 0; rest != 0;) {
    const unsigned first = std::countr_zero(rest);
    const unsigned size = std::min<unsigned>(std::countr_one(rest >> first), block.strip);
    const std::uint64_t later = rest & ~std::uint64_t{0} << (first + size);
    run_ops(ops.first(for_all),
            {warps_ + first, size, static_cast<WarpMask>(rest ^ later) & split_}, worker_);
    rest = later;
  }
  if (for_all < ops.size()) {
    run_ops(ops.subspan(for_all), gang_of(warps_[first_lane(running_)]), worker_);
  }
}

// If the lanes part, those that go further ahead wait there, and the rest run on.
BlockIndex Lockstep::branch(BlockIndex at) {
  const BasicBlock& block = worker_.program.blocks[at];
  const auto [any_taken, any_not_taken] = worker_.branch;
  if (any_taken == 0 || any_not_taken == 0) return any_taken == 0 ? block.next : block.taken;
  Stop& stop = stop_at(std::max(block.taken, block.next));
  const LaneMask flip = block.taken > block.next ? 0 : kAllLanes;
  WarpMask waiting = 0;
  set_running(running_, [&](const Warp& warp, unsigned index) {
    const LaneMask ahead = (warp.taken ^ flip) & warp.active;
    stop.lanes[index] |= ahead;
    waiting |= WarpMask{ahead != 0} << index;
    return warp.active ^ ahead;
  });
  stop.warps |= waiting;
  worker_.meter.count_splits(at, std::popcount(waiting & running_));
  return std::min(block.taken, block.next);
}

bool Lockstep::try_collective_together(BlockIndex at) {
  const BasicBlock& block = worker_.program.blocks[at];
  WarpMask stuck = 0;
  for_each_running([&](Warp& warp) {
    if (!try_collective(warp, block)) stuck |= lane_bit(warp.index);
  });
  if (stuck == 0) return true;
  for_each_running([&](Warp& warp) {
    park(warp, has_lane(stuck, warp.index) ? Group{at, warp.active, Group::at_collective}
                                           : Group{block.next, warp.active});
    take_ready_groups(warp);
  });
  return false;
}

// A `__syncthreads()` that all the threads reach at once leaves nothing to wait for or to check.
bool Lockstep::try_barrier_together(const BasicBlock& block) {
  if (static_cast<BarrierMode>(block.control.mode) != BarrierMode::syncthreads ||
      running_lanes_ != worker_.launch.block.count() || block_->barriers[0].arrived != 0) {
    return false;
  }
  worker_.events.block_meets(block_->watched);
  phase_began_ = worker_.meter.executed();
  return true;
}

void Lockstep::disband() {
  while (!stops_.empty()) {
    const BlockIndex at = take_first_stop();
    for_each_running([&](Warp& warp) { park(warp, {at, warp.active}); });
  }
}

}  // namespace gpulab::sim
