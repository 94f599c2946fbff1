#include "sim/engine/block_scheduler.h"

#include "sim/engine/barriers.h"
#include "sim/engine/cluster.h"
#include "sim/engine/waiting.h"
#include "sim/engine/warp_scheduler.h"

namespace gpulab::sim {
namespace {

// Rounds of yielding among a block's own warps before it yields to other blocks. Under an order
// seed, one that has drawn from a counter yields at once.
constexpr int kRoundsBeforeYielding = 2;

void finish_block(Block& block) {
  unsigned threads = 0;
  unsigned idle = 0;
  for (const unsigned index : block.turns) {
    const Warp& warp = block.warps[index];
    threads += std::popcount(warp.launched);
    idle += std::popcount(warp.launched & ~warp.ever_stored);
  }
  block.worker.meter.count_block(block.instructions, threads, idle);
  for (Observer* observer : block.worker.options.observers) {
    if (auto* listener = dynamic_cast<BlockObserver*>(observer)) {
      listener->block_ends({block.index(), block.turns.size(), block.instructions,
                            block.lengths.longest(), block.lengths.longest_job()});
    }
  }
  if (block.cluster != nullptr) block.cluster->block_ends(block);
  block.worker.events.block_ends();
  ++block.worker.changes;
}

struct Round {
  bool has_run = false;
  bool has_yielded = false;
};

Round run_each_warp(Block& block) {
  Round round;
  for (const unsigned index : block.turns) {
    Warp& warp = block.warps[index];
    if (!has_lane(block.live & ~block.held, index)) continue;
    if (warp.waits.lanes != 0 && has_news(warp)) stop_waiting(warp);
    if (!warp.has_group(Group::ready)) continue;
    block.lengths_reach = block.worker.meter.executed();
    run_warp(warp);
    block.complete_length(warp);
    block.lengths_reach.reset();
    settle_barriers(warp);
    round.has_run = true;
    if (!warp.has_group(Group::yielded)) continue;
    wake(warp, Group::yielded);
    round.has_yielded = true;
  }
  return round;
}

Turn run_rounds(Block& block, Lockstep* lockstep) {
  const Worker& worker = block.worker;
  const auto patience = [&] {
    return worker.options.order_seed != 0 && worker.shares_out_work ? 1 : kRoundsBeforeYielding;
  };
  for (int yields = 0; yields < patience();) {
    const bool was_in_step = lockstep != nullptr && lockstep->run_round(block);
    const Round round = was_in_step ? Round{.has_run = true} : run_each_warp(block);
    if (block.live == 0) return Turn::finished;
    if (block.held == block.live) {
      break_starved_barriers(block);
    } else if (!round.has_run) {
      return Turn::waiting;
    }
    yields += round.has_yielded ? 1 : 0;
  }
  return Turn::yielded;
}

}  // namespace

Turn run_block(Block& block, Lockstep* lockstep) {
  block.worker.turn_began = block.worker.meter.executed();
  const Turn turn = run_rounds(block, lockstep);
  block.instructions = block.instructions_so_far();
  if (turn == Turn::finished) finish_block(block);
  return turn;
}

}  // namespace gpulab::sim
