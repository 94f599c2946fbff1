// Findings for threads that should meet and do not, or that never finish.
#pragma once

#include <cstdint>

#include "finding/finding.h"
#include "sim/checks/witness.h"

namespace gpulab::sim {

Finding describe_different_barriers(const Witness& one, const Witness& other);
// `skipper` went on to the store that it is witnessed at.
Finding describe_skipped_barrier(const Witness& waiter, const Witness& skipper);
Finding describe_return_before_barrier(const Witness& waiter, unsigned returned_thread);

Finding describe_lane_outside_mask(const Witness& caller, LaneMask mask);
Finding describe_lanes_never_arriving(const Witness& caller, LaneMask missing);
Finding describe_absent_lane(const Witness& reader, unsigned lane);
Finding describe_partial_warp(const Witness& caller);

Finding describe_deadlock(const Witness& spinner);
Finding describe_endless_loop(const Witness& runner);
Finding describe_spent_budget(const Witness& runner, std::uint64_t budget);
Finding describe_stop(const Witness& stopper, std::string message);  // assert, trap

}  // namespace gpulab::sim
