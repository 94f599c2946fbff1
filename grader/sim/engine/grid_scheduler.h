// Decides which blocks of a launch are resident, and which of them runs.
#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <random>
#include <vector>

#include "sim/engine/cluster.h"
#include "sim/engine/worker.h"

namespace gpulab::sim {

// Blocks become resident in the order of their indices, as on the chip: a look-back scan relies on
// that. Among the resident ones the seed chooses. A block runs to its end unless it waits or
// yields, and is then set aside for further turns. The blocks of a cluster come and go as one.
class GridScheduler {
 public:
  explicit GridScheduler(Worker& worker);

  void run();

 private:
  bool has_unstarted() const { return !admitted_.empty() || next_ < total_; }
  void admit();
  std::size_t pick(std::size_t count);
  void start_next();
  Block& start_block(std::uint64_t index);
  void retire(Block& block);
  void run_paused(bool even_if_waiting);
  void give_turn(Block& block);
  [[noreturn]] void report_deadlock();

  struct Paused {
    Block* block = nullptr;
    bool is_waiting = false;
  };

  Worker& worker_;
  const std::vector<std::uint64_t>* sample_;
  std::uint64_t together_;  // blocks that start at once
  std::uint64_t total_;
  std::uint64_t next_ = 0;
  std::mt19937_64 random_;
  std::deque<std::uint64_t>
      admitted_;  // resident and not yet started; the first of each `together_`
  // By index, which settles a chain of blocks that each wait for the one before in one round.
  std::map<std::uint64_t, Paused> paused_;
  std::deque<Block> blocks_;
  std::vector<Block*> idle_;
  std::list<Cluster> clusters_;
  const Block* last_ = nullptr;
};

}  // namespace gpulab::sim
