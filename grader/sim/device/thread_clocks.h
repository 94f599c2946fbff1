// The modelled time of each of the host's threads.
//
// With one clock for all, a thread's wait would hold up those that the system happened to run after
// it, and a lab's counters of overlap would differ from run to run. So each has its own. The others
// are never behind the first, which started them, and it catches up with them at each of its calls.
// The runtime makes one whenever it has joined a thread.
#pragma once

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "common/runtime/protocol.h"

namespace gpulab::sim {

class ThreadClocks {
 public:
  // Returns the time for a call by `thread`, if the last call ended at `now_ms`.
  double switch_to(wire::Word thread, double now_ms) {
    constexpr wire::Word kRuntimesOwn = 0;
    if (thread == running_ || thread == kRuntimesOwn) return now_ms;
    times_[std::exchange(running_, thread)] = now_ms;
    if (thread != kFirst) return std::max(times_[thread], times_[kFirst]);
    return std::ranges::max(std::exchange(times_, {}) | std::views::values);
  }

 private:
  static constexpr wire::Word kFirst = 1;

  wire::Word running_ = kFirst;
  std::map<wire::Word, double> times_;
};

}  // namespace gpulab::sim
