// mbarriers in a speculative run whose screen covers shared memory.
//
// Mostly all the threads of a block arrive at a barrier at one instruction, and later all wait at
// another, as with `cuda::barrier` and `cuda::pipeline`. In lockstep they do each at one time, and
// the screen can follow that. Any other use of a barrier throws Doubt.
#pragma once

#include <map>

#include "sim/engine/worker.h"

namespace gpulab::sim {

inline bool screens_shared(const Worker& worker) {
  return worker.isolation != nullptr && worker.isolation->screen.covers_shared();
}

// The ops that call these have basic blocks to themselves, so no access comes between two warps.
class WholeBlockBarriers {
 public:
  void arrive(Warp& warp, LaneMask lanes, Address barrier);
  // A phase must end with the last of the block's arrivals.
  void require_all_arrived() const;
  void pass(Warp& warp, LaneMask lanes, Address barrier);

 private:
  // The threads that have taken one step at one time.
  struct Gathering {
    // True if that makes them all, and then it starts again.
    bool add(const Warp& warp, LaneMask lanes, Address barrier);

    std::uint64_t time = 0;
    Address at = 0;
    std::uint64_t threads = 0;
  };

  Gathering arriving_;
  Gathering passing_;
  std::map<Address, std::uint64_t> phases_;  // the screen's, that each one's last arrival ended
};

}  // namespace gpulab::sim
