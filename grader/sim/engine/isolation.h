// What keeps one worker of a speculative launch apart from the others, and from lasting state.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "sim/checks/screen.h"
#include "sim/engine/atomic_queue.h"
#include "sim/engine/launch_usage.h"
#include "sim/engine/turnstile.h"
#include "sim/memory/origins.h"

namespace gpulab::sim {

// The claims on each allocation that the launch may write, made when a worker first comes to it.
class ClaimsOfLaunch {
 public:
  ClaimsOfLaunch(const LaunchUsage& usage, bool are_shared)
      : usage_(usage), are_shared_(are_shared) {}

  Claims* of(const Allocation& allocation);  // null if it is only read
  void undo();

 private:
  const LaunchUsage& usage_;
  const bool are_shared_;
  std::mutex mutex_;
  std::map<const Allocation*, Claims> all_;
};

class Isolation {
 public:
  Isolation(Screen screen, Origins origins, ClaimsOfLaunch& claims)
      : screen(std::move(screen)), origins(std::move(origins)), claims_(claims) {}

  // The allocation's own bytes and shadows, under this worker's screen and counts.
  Region& view_of(const Allocation& allocation);
  // Once the launch has passed: tells the regions how many bytes this worker has defined.
  void commit() const;

  Screen screen;
  Origins origins;
  Epoch time = 0;
  // Null unless atomics on global memory go into `batch`. Call it when that holds too many.
  std::function<void()> hand_in_atomics;
  AtomicBatch batch;
  std::optional<Turnstile::Place> turnstile;  // for the atomics that cannot be queued

 private:
  struct View {
    Region region;
    std::size_t undefined_at_first = 0;
  };

  ClaimsOfLaunch& claims_;
  std::map<const Allocation*, View> views_;
};

// What findings say of a region, which its allocation may have learnt since it was made.
void take_description(Region& region, const Allocation& allocation);

}  // namespace gpulab::sim
