#include "sim/engine/block_scheduler.h"

#include <algorithm>

#include "sim/checks/convergence.h"
#include "sim/checks/history.h"
#include "sim/engine/warp_scheduler.h"

namespace gpulab::sim {
namespace {

// Rounds of yielding among a block's own warps before it yields to other blocks.
constexpr int kRoundsBeforeYielding = 2;

bool can_reach(const Program& program, BlockIndex from, BlockIndex to) {
  std::vector<bool> reached(program.blocks.size());
  reached[from] = true;
  for (BlockIndex at = from; at < to; ++at) {
    const BasicBlock& block = program.blocks[at];
    if (!reached[at] || block.exit == Exit::stop || block.exit == Exit::leave) continue;
    reached[block.next] = true;
    if (block.exit == Exit::branch) reached[block.taken] = true;
  }
  return from < to && reached[to];
}

// Once threads are out of step, every later barrier would be blamed too.
void report_out_of_step(Worker& worker, Finding finding) {
  worker.report(std::move(finding));
  worker.out_of_step = true;
}

// A thread that left without reaching the barrier either was idle, or went round it and then did
// work that the barrier was meant to hold back.
void check_departed(Warp& warp, BlockIndex barrier, const Witness& waiter) {
  Worker& worker = warp.worker;
  const LaneMask departed = warp.alive_at_barrier & ~warp.alive;
  if (departed == 0 || worker.out_of_step) return;
  for (const unsigned lane : EachLane{departed & warp.stored_since_barrier}) {
    const Site& store = worker.program.sites[warp.last_store[lane]];
    if (worker.is_first(&store, static_cast<int>(barrier)) &&
        can_reach(worker.program, barrier, store.block)) {
      const Witness skipper{waiter.scene, store.instruction, waiter.block, warp.thread(lane)};
      return report_out_of_step(worker, describe_skipped_barrier(waiter, skipper));
    }
  }
  // One warning for the kernel is enough.
  if (worker.is_first(&worker.program, 0)) {
    worker.report(describe_return_before_barrier(waiter, warp.thread(first_lane(departed))));
  }
}

void check_arrivals(Block& block) {
  Worker& worker = block.worker;
  if (worker.out_of_step) return;
  std::optional<Witness> waiter;
  BlockIndex barrier = 0;
  for (const Warp& warp : block.warps) {
    for (const Group& group : warp.groups) {
      if (waiter && group.at == barrier) continue;
      const Witness here =
          warp.witness(worker.program.blocks[group.at].control, first_lane(group.lanes));
      if (!waiter) {
        waiter = here;
        barrier = group.at;
      } else if (here.instruction->source != waiter->instruction->source) {
        return report_out_of_step(worker, describe_different_barriers(*waiter, here));
      }
    }
  }
  if (!waiter) return;
  for (Warp& warp : block.warps) check_departed(warp, barrier, *waiter);
}

// Calls visit(warp, op, lane) for each thread that waits at a barrier with a vote.
template <class Visit>
void for_each_voter(Block& block, Visit visit) {
  for (Warp& warp : block.warps) {
    for (const Group& group : warp.groups) {
      const Op& op = block.worker.program.blocks[group.at].control;
      if (op.detail->outputs.empty()) continue;
      warp.active = group.lanes;
      report_use(op, warp, op.slots[0], "is counted at a barrier");
      for (const unsigned lane : EachLane{group.lanes}) visit(warp, op, lane);
    }
  }
}

void count_votes(Block& block) {
  std::uint32_t voters = 0;
  std::uint32_t ayes = 0;
  for_each_voter(block, [&](Warp& warp, const Op& op, unsigned lane) {
    ++voters;
    ayes += warp.lanes<std::uint32_t>(op.slots[0])[lane] != 0 ? 1 : 0;
  });
  if (voters == 0) return;
  for_each_voter(block, [&](Warp& warp, const Op& op, unsigned lane) {
    const auto vote = static_cast<BarrierVote>(op.mode);
    const std::uint32_t carried = (vote == BarrierVote::all ? ayes == voters : ayes > 0) ? ~0U : 0;
    warp.lanes<std::uint32_t>(op.slots[1])[lane] = vote == BarrierVote::count ? ayes : carried;
    warp.shadows.set(op.slots[1], lane, kDefined);
  });
}

void wake(Warp& warp, Group::State sleeping) {
  const auto& blocks = warp.worker.program.blocks;
  const auto next_of = [&](const Group& group) {
    return sleeping == Group::at_barrier ? blocks[group.at].next : group.at;
  };
  if (warp.groups.size() == 1 && warp.groups[0].state == sleeping) {  // nothing to merge with
    warp.groups[0].at = next_of(warp.groups[0]);
    warp.groups[0].state = Group::ready;
    return;
  }
  for (std::size_t i = 0; i < warp.groups.size();) {
    const Group group = warp.groups[i];
    if (group.state != sleeping) {
      ++i;
      continue;
    }
    warp.groups[i] = warp.groups.back();
    warp.groups.pop_back();
    park(warp, {next_of(group), group.lanes});
  }
}

void release_barrier(Block& block) {
  check_arrivals(block);
  count_votes(block);
  block.worker.ordering.pass_barrier(block.order);
  ++block.phase;
  for (Region& region : block.shared) history::pass_barrier(region.history);
  for (Warp& warp : block.warps) {
    warp.alive_at_barrier = warp.alive;
    warp.stored_since_barrier = warp.impatience = 0;
    wake(warp, Group::at_barrier);
  }
}

bool has_yielded(const Warp& warp) {
  return std::any_of(warp.groups.begin(), warp.groups.end(),
                     [](const Group& group) { return group.state == Group::yielded; });
}

void finish_block(Block& block) {
  unsigned threads = 0;
  unsigned idle = 0;
  for (const Warp& warp : block.warps) {
    threads += std::popcount(warp.launched);
    idle += std::popcount(warp.launched & ~warp.ever_stored);
  }
  block.worker.meter.count_block(block.instructions, threads, idle);
  block.worker.races.end_block();
  ++block.worker.changes;
}

}  // namespace

bool run_block(Block& block) {
  for (int yields = 0; yields < kRoundsBeforeYielding;) {
    const std::uint64_t before = block.worker.meter.executed();
    bool any_alive = false;
    bool any_yielded = false;
    for (Warp& warp : block.warps) {
      run_warp(warp);
      any_alive |= warp.alive != 0;
      any_yielded |= has_yielded(warp);
    }
    block.instructions += block.worker.meter.executed() - before;

    if (!any_alive) {
      finish_block(block);
      return true;
    }
    if (any_yielded) {
      ++yields;
      for (Warp& warp : block.warps) wake(warp, Group::yielded);
    } else {
      release_barrier(block);
    }
  }
  block.record_deferred_reads();
  return false;
}

}  // namespace gpulab::sim
