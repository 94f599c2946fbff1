// How evenly a launch's work is spread over its blocks and their warps.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "sim/checks/observer.h"

namespace gpulab::sim {

// In warp instructions.
struct BlockLength {
  std::uint64_t index = 0;
  std::uint64_t warps = 0;  // that ran
  std::uint64_t instructions = 0;
  std::uint64_t longest_warp = 0;
  std::uint64_t longest_job = 0;  // what a warp ran between two draws from a global counter
};

class BlockObserver : public Observer {
 public:
  virtual void block_ends(const BlockLength& block) = 0;
};

// What each warp of a block executes. A warp reads a common clock when it starts and when it stops.
class WarpLengths {
 public:
  void add(std::uint32_t warps, std::uint64_t instructions) {
    if (warps != together_) settle(warps);
    clock_ += instructions;
  }
  void end_job(unsigned warp) {
    settle(0);
    drawers_ |= lane_bit(warp);
    const std::uint64_t start = std::exchange(job_starts_[warp], lengths_[warp]);
    longest_job_ = std::max(longest_job_, lengths_[warp] - start);
  }

  std::uint64_t longest() {
    settle(0);
    return std::ranges::max(lengths_);
  }
  // Where one warp draws for its whole block, its jobs stand for the others'.
  std::uint64_t longest_job() {
    for (const unsigned warp : EachLane{drawers_}) end_job(warp);
    return drawers_ != 0 ? longest_job_ : longest();
  }

 private:
  void settle(std::uint32_t next) {
    for (const unsigned warp : EachLane{together_ & ~next}) lengths_[warp] += clock_;
    for (const unsigned warp : EachLane{next & ~together_}) lengths_[warp] -= clock_;
    together_ = next;
  }

  std::uint32_t together_ = 0;
  std::uint64_t clock_ = 0;
  std::array<std::uint64_t, kWarpSize> lengths_{};
  std::uint32_t drawers_ = 0;
  std::uint64_t longest_job_ = 0;
  std::array<std::uint64_t, kWarpSize> job_starts_{};
};

}  // namespace gpulab::sim
