#include "sim/engine/grid_scheduler.h"

#include <algorithm>
#include <ranges>

#include "sim/engine/async/memory_barrier.h"
#include "sim/engine/block_scheduler.h"
#include "sim/engine/waiting.h"

namespace gpulab::sim {
namespace {

// A waiting lane watches only the last word that it polled, and its loop may test several. So when
// nothing else moves, and now and then in any case, waiting lanes make another pass. After this
// many such rounds with no store anywhere, they are deadlocked.
constexpr unsigned kIdleRounds = 64;

// Under an order seed, the blocks that draw from a counter before any goes on. A look-back's work
// grows as the square of this, and over 64 take a warp's window back three times.
constexpr std::size_t kMostOverlapping = 72;

// Another block may have opened the cluster's barrier for it.
bool can_go_on(const Warp& warp) { return has_news(warp) || warp.has_group(Group::ready); }

}  // namespace

GridScheduler::GridScheduler(Worker& worker)
    : worker_(worker),
      sample_(worker.options.sample ? &worker.options.sample->blocks : nullptr),
      together_(worker.program.accesses.span_clusters() && sample_ == nullptr
                    ? worker.launch.cluster.value_or(Dim3{}).count()
                    : 1),
      total_(sample_ != nullptr ? sample_->size() : worker.launch.grid.count()),
      random_(worker.options.order_seed) {}

void GridScheduler::run() {
  unsigned idle_rounds = 0;
  for (std::uint64_t round = 1; has_unstarted() || !paused_.empty(); ++round) {
    const std::uint64_t before = worker_.changes;
    // Starting as many as are paused reaches a grid-wide barrier in few rounds.
    const std::size_t wanted = paused_.size() + 1;
    std::size_t started = 0;
    const auto wants_more = [&] {
      const bool has_room = worker_.options.order_seed == 0 || paused_.size() < kMostOverlapping;
      return started < wanted || (worker_.shares_out_work && has_room);
    };
    for (admit(); !admitted_.empty() && wants_more(); started += together_) {
      start_next();
    }
    run_paused(idle_rounds > 0 || round % kIdleRounds == 0);
    const bool is_idle = started == 0 && worker_.changes == before;
    idle_rounds = is_idle ? idle_rounds + 1 : 0;
    if (idle_rounds >= kIdleRounds &&
        std::ranges::all_of(paused_, [](const auto& one) { return one.second.is_waiting; })) {
      report_deadlock();
    }
  }
}

void GridScheduler::admit() {
  const std::size_t room = std::max(worker_.options.resident_blocks, together_);
  while (next_ < total_ &&
         (admitted_.size() + 1) * together_ + blocks_.size() - idle_.size() <= room) {
    admitted_.push_back(next_);
    next_ += together_;
  }
}

// An odd seed takes the last, which is the surest way to upset code that expects the first.
std::size_t GridScheduler::pick(std::size_t count) {
  const std::uint64_t seed = worker_.options.order_seed;
  if (seed == 0) return 0;
  return seed % 2 == 1 ? count - 1 : random_() % count;
}

void GridScheduler::start_next() {
  const std::size_t chosen = pick(admitted_.size());
  const std::uint64_t first = admitted_[chosen];
  admitted_.erase(admitted_.begin() + static_cast<std::ptrdiff_t>(chosen));
  if (!worker_.program.accesses.span_clusters()) {
    return give_turn(start_block(sample_ != nullptr ? (*sample_)[first] : first));
  }
  // In a sample, each block stands in for the rest of its cluster.
  std::vector<Block*> blocks;
  for (std::uint64_t n = first; n < first + together_; ++n) {
    blocks.push_back(
        &start_block(sample_ != nullptr ? (*sample_)[n] : block_by_cluster(worker_.launch, n)));
  }
  clusters_.emplace_back(blocks);
  for (auto next = blocks.begin(); next != blocks.end(); ++next) {
    std::iter_swap(next, next + static_cast<std::ptrdiff_t>(pick(blocks.end() - next)));
    worker_.events.block_resumes((*next)->watched);
    give_turn(**next);
  }
}

Block& GridScheduler::start_block(std::uint64_t index) {
  if (idle_.empty()) idle_.push_back(&blocks_.emplace_back(worker_));
  Block& block = *idle_.back();
  idle_.pop_back();
  block.start(index);
  for (auto turn = block.turns.begin(); turn != block.turns.end(); ++turn) {
    const auto first = turn + static_cast<std::ptrdiff_t>(pick(block.turns.end() - turn));
    std::rotate(turn, first, first + 1);
  }
  return block;
}

void GridScheduler::retire(Block& block) {
  paused_.erase(block.index());
  if (block.cluster == nullptr) return idle_.push_back(&block);
  if (!block.cluster->is_finished()) return;
  idle_.append_range(block.cluster->blocks());
  clusters_.remove_if([&](const Cluster& one) { return &one == block.cluster; });
}

void GridScheduler::run_paused(bool even_if_waiting) {
  for (auto next = paused_.begin(); next != paused_.end();) {
    const auto [block, is_waiting] = next++->second;
    if (even_if_waiting) {
      std::ranges::for_each(block->warps, stop_waiting);
    } else if (is_waiting && std::ranges::none_of(block->warps, can_go_on)) {
      continue;
    }
    worker_.events.block_resumes(block->watched);
    give_turn(*block);
  }
}

void GridScheduler::give_turn(Block& block) {
  // Sites are bound to the shared memory of the block that ran last.
  if (std::exchange(last_, &block) != &block) worker_.sites.unbind_all();
  const Turn turn = run_block(block);
  if (turn == Turn::finished) {
    retire(block);
  } else {
    Events::block_pauses(block.watched);
    paused_[block.index()] = {&block, turn == Turn::waiting};
  }
}

void GridScheduler::report_deadlock() {
  halt_if_stuck_at_mbarrier(std::views::values(paused_) | std::views::transform(&Paused::block) |
                            std::ranges::to<std::vector>());
  const fault::Deadlock deadlock{paused_.size(), total_ - next_};
  for (const Paused& paused : std::views::values(paused_)) {
    for (const Warp& warp : paused.block->warps) {
      if (warp.waits.lanes == 0) continue;
      worker_.halt(Stop::deadlock, warp.at(*warp.waits.poll, first_lane(warp.waits.lanes)),
                   deadlock);
    }
  }
  // Nobody polls, so the warps that are not held by a barrier of their block are at the cluster's.
  const Block& block = *paused_.begin()->second.block;
  const Warp& warp = block.warps[first_lane(block.live & ~block.held)];
  const Group& group = warp.groups.front();
  worker_.halt(Stop::deadlock,
               warp.at(worker_.program.blocks[group.at].control, first_lane(group.lanes)),
               fault::StarvedCluster{});
}

}  // namespace gpulab::sim
