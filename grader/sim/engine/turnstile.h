// Lets blocks that run side by side reach their atomics on global memory in the order of their
// indices, so that each gets the results that it would get on one core.
//
// Each worker shows the lowest block of its own that may still make such an atomic. A block has its
// turn once all the other workers show a higher one. So in `out[atomicAdd(count, 1)] = f(x)`, both
// `f` and the store overlap with other blocks, and only the atomics stand in line.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>

#include "sim/engine/meter.h"

namespace gpulab::sim {

class Turnstile {
  struct alignas(64) Shown {
    std::atomic<std::uint64_t> block = std::numeric_limits<std::uint64_t>::max();
  };

 public:
  explicit Turnstile(std::size_t workers) : shown_(workers) {}

  // One worker's. It must be made before the worker takes a block.
  class Place {
   public:
    // `while_waiting` may throw.
    Place(Turnstile& turnstile, std::size_t worker, const Meter& meter,
          std::function<void()> while_waiting);

    void approach(std::uint64_t block);
    void wait_for_turn() {
      if (stage_ != Stage::in_turn) wait();
    }
    // The block will make no more atomics.
    void pass();
    // There are no more blocks. A worker that gives up must not leave, as it may be in mid-turn.
    void leave() { own_.block = std::numeric_limits<std::uint64_t>::max(); }

    // No other worker could have got past the turnstile during these.
    std::uint64_t instructions_in_turn() const;

   private:
    enum class Stage { approaching, in_turn, passed };

    void wait();

    const Turnstile& turnstile_;
    Shown& own_;
    const Meter& meter_;
    std::function<void()> while_waiting_;
    std::uint64_t block_ = 0;
    Stage stage_ = Stage::passed;
    std::uint64_t turn_began_ = 0;
    std::uint64_t in_earlier_turns_ = 0;
  };

 private:
  std::deque<Shown> shown_;
};

}  // namespace gpulab::sim
