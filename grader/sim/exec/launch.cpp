#include "sim/exec/launch.h"

#include <algorithm>
#include <deque>

#include "sim/exec/block_scheduler.h"
#include "sim/exec/machine.h"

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
  explicit GridScheduler(Machine& machine)
      : machine_(machine),
        sample_(machine.options.sample ? &machine.options.sample->blocks : nullptr),
        total_(sample_ != nullptr ? sample_->size() : machine.launch.grid.count()) {}

  void run() {
    while (started_ < total_ || !waiting_.empty()) {
      // Starting as many as already wait reaches a grid-wide barrier in few rounds.
      const std::size_t room = most_resident_blocks(machine_.launch.block) - waiting_.size();
      const std::size_t earlier = waiting_.size();
      for (std::size_t i = 0; i < room && started_ < total_; ++i) {
        if (i > earlier && !machine_.shares_out_work) break;
        start_next();
      }
      for (std::size_t i = 0; i < earlier; ++i) resume_oldest();
    }
  }

 private:
  void start_next() {
    if (idle_.empty()) idle_.push_back(&blocks_.emplace_back(machine_));
    Block& block = *idle_.back();
    idle_.pop_back();
    block.start(sample_ != nullptr ? (*sample_)[started_] : started_);
    ++started_;
    give_turn(block);
  }

  void resume_oldest() {
    Block& block = *waiting_.front();
    waiting_.pop_front();
    machine_.ordering.resume(block.order);
    give_turn(block);
  }

  void give_turn(Block& block) {
    // Sites are bound to the shared memory of the block that ran last.
    if (std::exchange(last_, &block) != &block) machine_.sites.unbind_all();
    machine_.turn_began = machine_.meter.executed();
    (run_block(block) ? idle_ : waiting_).push_back(&block);
  }

  Machine& machine_;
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
  Machine machine(launch, memory, findings, options);
  GridScheduler grid(machine);
  try {
    grid.run();
  } catch (const Halt& halt) {
    machine.result.fault = halt.fault;
  }
  machine.sites.unbind_all();
  if (machine.checking)
    machine.races.report(findings, machine.out_of_step ? Severity::error : Severity::warning);
  machine.result.profile = machine.meter.profile();
  return std::move(machine.result);
}

}  // namespace gpulab::sim
