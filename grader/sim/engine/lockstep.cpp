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
    const BlockIndex at = stops_.back()->at;
    form_gang();
    run_gang(at);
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

void Lockstep::form_gang() {
  Stop& stop = *stops_.back();
  Warp* const warps = block_->warps.data();
  std::uint32_t count = 0;
  unsigned missing = 0;
  LaneMask left_out = 0;
  for (const unsigned index : EachLane{std::exchange(stop.warps, 0)}) {
    const LaneMask lanes = std::exchange(stop.lanes[index], 0);
    Warp& warp = warps[index];
    warp.active = lanes;
    missing += std::popcount(~lanes);
    left_out |= warp.alive & ~lanes;
    members_[count++] = &warp;
  }
  gang_ = {members_.data(), count, left_out == 0};
  missing_lanes_ = missing;
  spare_.push_back(&stop);
  stops_.pop_back();
}

void Lockstep::run_gang(BlockIndex at) {
  const BasicBlock* const blocks = worker_.program.blocks.data();
  do {
    const BasicBlock& block = blocks[at];
    if (at >= end_of_atomics_) pass_turnstile_if_all_are_past();
    if (!worker_.meter.count(at, block, gang_.size, missing_lanes_)) {
      stop_if_stuck(at, gang_.front());
    }
    run_basic_block(block);
    switch (block.exit) {
      case Exit::jump:
      case Exit::wait:
        at = block.next;
        break;
      case Exit::branch:
        if (!try_branch_together(at)) return;
        break;
      case Exit::collective:
        if (!try_collective_together(at)) return;
        at = block.next;
        break;
      case Exit::barrier:
        if (!try_barrier_together(block)) {
          for (Warp* const warp : gang_) park(*warp, {at, warp->active, Group::at_barrier});
          return;
        }
        at = block.next;
        break;
      case Exit::stop:
        for (Warp* const warp : gang_) warp->alive &= ~warp->active;
        living_lanes_ -= lanes_in_gang();
        return;
      case Exit::call:
      case Exit::leave:
        counters_agree_ = false;  // under recursion, each lane gets its own back
        for (Warp* const warp : gang_) {
          block.exit == Exit::call ? enter_call(*warp, block) : leave_call(*warp);
          take_ready_groups(*warp);
        }
        return;
    }
  } while (stops_.empty() ||
           (at < stops_.back()->at && worker_.meter.executed() - phase_began_ <= kLongestNeglect));
  Stop& stop = stop_at(at);
  WarpMask warps = 0;
  for (const Warp* const warp : gang_) {
    warps |= lane_bit(warp->index);
    stop.lanes[warp->index] |= warp->active;
  }
  stop.warps |= warps;
}

// The gang is further behind than any stop, but not than lanes that are parked.
void Lockstep::pass_turnstile_if_all_are_past() {
  const auto has_parked_lanes = [](const Warp& warp) { return !warp.groups.empty(); };
  if (std::ranges::any_of(block_->warps, has_parked_lanes)) return;
  if (auto& turnstile = worker_.isolation->turnstile) turnstile->pass();
  end_of_atomics_ = kNever;
}

void Lockstep::run_basic_block(const BasicBlock& block) {
  if (block.changes_counter && lanes_in_gang() != living_lanes_) counters_agree_ = false;
  // Then the first warp's test will do for all.
  const bool tests_once = counters_agree_ && !worker_.tainted.any();
  const std::span<const Op> ops = block.ops;
  const std::size_t for_all = ops.size() - (tests_once ? block.uniform_test_ops : 0);
  worker_.branch = {};
  for (std::uint32_t done = 0; done < gang_.size && for_all > 0; done += block.strip) {
    run_ops(ops.first(for_all),
            {gang_.warps + done, std::min(block.strip, gang_.size - done), gang_.is_whole},
            worker_);
  }
  if (for_all < ops.size())
    run_ops(ops.subspan(for_all), {gang_.warps, 1, gang_.is_whole}, worker_);
}

// If not, the lanes wait at the two sides.
bool Lockstep::try_branch_together(BlockIndex& at) {
  const BasicBlock& block = worker_.program.blocks[at];
  const auto [any_taken, any_not_taken] = worker_.branch;
  if (any_taken == 0 || any_not_taken == 0) {
    at = any_taken == 0 ? block.next : block.taken;
    return true;
  }
  Stop& taken = stop_at(block.taken);
  Stop& next = stop_at(block.next);
  WarpMask taking = 0;
  WarpMask passing = 0;
  for (const Warp* const warp : gang_) {
    const unsigned index = warp->index;
    const LaneMask take = warp->taken;
    const LaneMask pass = warp->active & ~take;
    taken.lanes[index] |= take;
    next.lanes[index] |= pass;
    taking |= WarpMask{take != 0} << index;
    passing |= WarpMask{pass != 0} << index;
  }
  taken.warps |= taking;
  next.warps |= passing;
  worker_.meter.count_splits(at, std::popcount(taking & passing));
  return false;
}

bool Lockstep::try_collective_together(BlockIndex at) {
  const BasicBlock& block = worker_.program.blocks[at];
  WarpMask stuck = 0;
  for (Warp* const warp : gang_) {
    if (!try_collective(*warp, block)) stuck |= lane_bit(warp->index);
  }
  if (stuck == 0) return true;
  for (Warp* const warp : gang_) {
    park(*warp, has_lane(stuck, warp->index) ? Group{at, warp->active, Group::at_collective}
                                             : Group{block.next, warp->active});
    take_ready_groups(*warp);
  }
  return false;
}

// A `__syncthreads()` that all the threads reach at once leaves nothing to wait for or to check.
bool Lockstep::try_barrier_together(const BasicBlock& block) {
  if (static_cast<BarrierMode>(block.control.mode) != BarrierMode::syncthreads ||
      lanes_in_gang() != worker_.launch.block.count() || block_->barriers[0].arrived != 0) {
    return false;
  }
  worker_.events.block_meets(block_->watched);
  phase_began_ = worker_.meter.executed();
  return true;
}

void Lockstep::disband() {
  while (!stops_.empty()) {
    const BlockIndex at = stops_.back()->at;
    form_gang();
    for (Warp* const warp : gang_) park(*warp, {at, warp->active});
  }
}

}  // namespace gpulab::sim
