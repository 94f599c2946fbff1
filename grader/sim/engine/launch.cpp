#include "sim/engine/launch.h"

#include <algorithm>
#include <deque>

#include "sim/engine/block_scheduler.h"
#include "sim/engine/worker.h"

namespace gpulab::sim {
namespace {

// The most blocks of this size that an H100 could hold at once.
std::size_t most_resident_blocks(const Dim3& block) {
  constexpr std::size_t kMultiprocessors = 132;
  return kMultiprocessors * std::clamp<std::size_t>(2048 / block.count(), 1, 32);
}

// Blocks run one after another. One that waits for another is set aside, and gets further turns.
class GridScheduler {
 public:
  explicit GridScheduler(Worker& worker)
      : worker_(worker),
        sample_(worker.options.sample ? &worker.options.sample->blocks : nullptr),
        total_(sample_ != nullptr ? sample_->size() : worker.launch.grid.count()) {}

  void run() {
    while (started_ < total_ || !waiting_.empty()) {
      // Starting as many as already wait reaches a grid-wide barrier in few rounds.
      const std::size_t room = most_resident_blocks(worker_.launch.block) - waiting_.size();
      const std::size_t earlier = waiting_.size();
      for (std::size_t i = 0; i < room && started_ < total_; ++i) {
        if (i > earlier && !worker_.shares_out_work) break;
        start_next();
      }
      for (std::size_t i = 0; i < earlier; ++i) resume_oldest();
    }
  }

 private:
  void start_next() {
    if (idle_.empty()) idle_.push_back(&blocks_.emplace_back(worker_));
    Block& block = *idle_.back();
    idle_.pop_back();
    block.start(sample_ != nullptr ? (*sample_)[started_] : started_);
    ++started_;
    give_turn(block);
  }

  void resume_oldest() {
    Block& block = *waiting_.front();
    waiting_.pop_front();
    worker_.ordering.resume(block.order);
    give_turn(block);
  }

  void give_turn(Block& block) {
    // Sites are bound to the shared memory of the block that ran last.
    if (std::exchange(last_, &block) != &block) worker_.sites.unbind_all();
    worker_.turn_began = worker_.meter.executed();
    (run_block(block) ? idle_ : waiting_).push_back(&block);
  }

  Worker& worker_;
  const std::vector<std::uint64_t>* sample_;
  std::uint64_t total_;
  std::uint64_t started_ = 0;
  std::deque<Block> blocks_;
  std::deque<Block*> idle_;
  std::deque<Block*> waiting_;
  const Block* last_ = nullptr;
};

}  // namespace

LaunchResult execute(const Launch& launch, Memory& memory, Findings& findings,
                     const LaunchOptions& options) {
  Worker worker(launch, memory, findings, options);
  GridScheduler grid(worker);
  try {
    grid.run();
  } catch (const Halt& halt) {
    worker.result.fault = halt.fault;
  }
  worker.sites.unbind_all();
  if (worker.checking)
    worker.races.report(findings, worker.out_of_step ? Severity::error : Severity::warning);
  worker.result.profile = worker.meter.profile();
  return std::move(worker.result);
}

}  // namespace gpulab::sim
