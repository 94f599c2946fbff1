#include "sim/engine/turnstile.h"

#include <thread>

#include "sim/checks/screen.h"

namespace gpulab::sim {

Turnstile::Place::Place(Turnstile& turnstile, std::size_t worker, const Meter& meter,
                        std::function<void()> while_waiting)
    : turnstile_(turnstile),
      own_(turnstile.shown_[worker]),
      meter_(meter),
      while_waiting_(std::move(while_waiting)) {
  own_.block = 0;
}

void Turnstile::Place::approach(std::uint64_t block) {
  block_ = block;
  stage_ = Stage::approaching;
  own_.block.store(block, std::memory_order_release);
}

// Turns last microseconds, which is less than a sleeping thread takes to wake.
void Turnstile::Place::wait() {
  constexpr unsigned kSpinsBeforeYielding = 4096;
  if (stage_ == Stage::passed) throw Doubt{};
  for (const Shown& other : turnstile_.shown_) {
    for (unsigned spins = 1; other.block < block_; ++spins) {
      if (spins % kSpinsBeforeYielding != 0) continue;
      while_waiting_();
      std::this_thread::yield();
    }
  }
  stage_ = Stage::in_turn;
  turn_began_ = meter_.executed();
}

void Turnstile::Place::pass() {
  in_earlier_turns_ = instructions_in_turn();
  stage_ = Stage::passed;
  own_.block.store(block_ + 1, std::memory_order_release);
}

std::uint64_t Turnstile::Place::instructions_in_turn() const {
  return in_earlier_turns_ + (stage_ == Stage::in_turn ? meter_.executed() - turn_began_ : 0);
}

}  // namespace gpulab::sim
