#include "sim/engine/async/whole_block.h"

namespace gpulab::sim {

bool WholeBlockBarriers::Gathering::add(const Warp& warp, LaneMask lanes, Address barrier) {
  const std::uint64_t now = warp.worker.meter.executed();
  if (threads != 0 && (time != now || at != barrier)) throw Doubt{Doubt::shared_history};
  time = now;
  at = barrier;
  threads = (threads + std::popcount(lanes)) % warp.worker.launch.block.count();
  return threads == 0;
}

void WholeBlockBarriers::arrive(Warp& warp, LaneMask lanes, Address barrier) {
  if (!arriving_.add(warp, lanes, barrier)) return;
  Screen& screen = warp.worker.events.screen();
  // Else, in another order, a quick thread's arrival could count towards the phase before.
  if (!screen.has_ended(phases_[barrier])) throw Doubt{Doubt::shared_history};
  phases_[barrier] = screen.block_arrives();
}

void WholeBlockBarriers::require_all_arrived() const {
  if (arriving_.threads != 0) throw Doubt{Doubt::shared_history};
}

void WholeBlockBarriers::pass(Warp& warp, LaneMask lanes, Address barrier) {
  if (!passing_.add(warp, lanes, barrier)) return;
  warp.worker.events.screen().block_has_waited_for(phases_[barrier]);
}

}  // namespace gpulab::sim
