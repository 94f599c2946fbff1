#include "sim/engine/grid_scheduler.h"

#include <algorithm>

#include "sim/engine/block_scheduler.h"
#include "sim/engine/waiting.h"

namespace gpulab::sim {
namespace {

// A waiting lane watches only the last word that it polled, and its loop may test several. So when
// nothing else moves, and now and then in any case, waiting lanes make another pass. After this
// many such rounds with no store anywhere, they are deadlocked.
constexpr unsigned kIdleRounds = 64;

}  // namespace

GridScheduler::GridScheduler(Worker& worker)
    : worker_(worker),
      sample_(worker.options.sample ? &worker.options.sample->blocks : nullptr),
      total_(sample_ != nullptr ? sample_->size() : worker.launch.grid.count()),
      random_(worker.options.order_seed) {}

void GridScheduler::run() {
  unsigned idle_rounds = 0;
  for (std::uint64_t round = 1; has_unstarted() || !paused_.empty(); ++round) {
    const std::uint64_t before = worker_.changes;
    // Starting as many as are paused reaches a grid-wide barrier in few rounds.
    const std::size_t wanted = paused_.size() + 1;
    std::size_t started = 0;
    for (admit(); !admitted_.empty() && (started < wanted || worker_.shares_out_work); ++started) {
      start_block();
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
  while (next_ < total_ && admitted_.size() + paused_.size() < worker_.options.resident_blocks) {
    admitted_.push_back(sample_ != nullptr ? (*sample_)[next_] : next_);
    ++next_;
  }
}

// An odd seed takes the last, which is the surest way to upset code that expects the first.
std::size_t GridScheduler::pick(std::size_t count) {
  const std::uint64_t seed = worker_.options.order_seed;
  if (seed == 0) return 0;
  return seed % 2 == 1 ? count - 1 : random_() % count;
}

void GridScheduler::start_block() {
  if (idle_.empty()) idle_.push_back(&blocks_.emplace_back(worker_));
  Block& block = *idle_.back();
  idle_.pop_back();
  const std::size_t chosen = pick(admitted_.size());
  const std::uint64_t index = admitted_[chosen];
  admitted_.erase(admitted_.begin() + static_cast<std::ptrdiff_t>(chosen));
  block.start(index);
  for (auto turn = block.turns.begin(); turn != block.turns.end(); ++turn) {
    const auto first = turn + static_cast<std::ptrdiff_t>(pick(block.turns.end() - turn));
    std::rotate(turn, first, first + 1);
  }
  give_turn(block);
}

void GridScheduler::run_paused(bool even_if_waiting) {
  for (auto next = paused_.begin(); next != paused_.end();) {
    const auto [block, is_waiting] = next++->second;
    if (even_if_waiting) {
      std::ranges::for_each(block->warps, stop_waiting);
    } else if (is_waiting && std::ranges::none_of(block->warps, has_news)) {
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
    paused_.erase(block.index());
    idle_.push_back(&block);
  } else {
    Events::block_pauses(block.watched);
    paused_[block.index()] = {&block, turn == Turn::waiting};
  }
}

void GridScheduler::report_deadlock() {
  const std::vector<Warp>& warps = paused_.begin()->second.block->warps;
  const Warp& warp =
      *std::ranges::find_if(warps, [](const Warp& one) { return one.waits.lanes != 0; });
  worker_.halt(Stop::deadlock, warp.at(*warp.waits.poll, first_lane(warp.waits.lanes)),
               fault::Deadlock{paused_.size(), total_ - next_});
}

}  // namespace gpulab::sim
