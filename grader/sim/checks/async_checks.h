// The race checks for work that goes on beside its thread: bulk copies and warpgroups' products.
//
// Such work may touch its memory at any time from its start to the wait for it. So it counts as an
// access of the issuing thread at the start, which all earlier accesses must come before; and as
// one of the waiting thread at the end, which all later ones must come after. What lies in between
// is a fault however the threads are ordered, and is found by its time alone.
#pragma once

#include <optional>
#include <span>

#include "sim/checks/events.h"

namespace gpulab::sim {

// Neighbouring bytes of a region.
struct Stretch {
  std::size_t offset = 0;
  std::size_t bytes = 0;
};
using Stretches = std::span<const Stretch>;

// An access that the history holds.
struct Intruder {
  ThreadAt thread;
  std::size_t offset = 0;
  bool writes = false;
};

// For one thread, and one access in the code.
class AsyncChecks {
 public:
  AsyncChecks(Events& events, WarpOrder& order, unsigned lane, unsigned access)
      : events_(events), order_(order), lane_(lane), access_(access) {}

  // Gives a time after all accesses so far, and before none that is to come.
  static Epoch tick(Events& events) { return events.ordering_.tick(); }
  // Lets all who pass the barrier know of the copies that these lanes have seen land.
  static void share_landing(Events& events, WarpOrder& order, LaneMask lanes, Address barrier);

  // Against earlier accesses. Gives the shadow for what is read. Only a store is recorded, since
  // the history would keep any other beside the record of its end.
  Shadow check(Region& region, Stretches stretches, AccessKind kind);
  // With no check, for an access that was checked when it began.
  void record(Region& region, Stretches stretches, bool writes);

  // The first that conflicts with an access of this kind, and was made at `time` or later.
  std::optional<Intruder> find_since(Epoch time, Region& region, Stretches stretches,
                                     AccessKind kind) const;
  // Likewise the first ordinary store, if nothing has written over it.
  std::optional<Intruder> find_store_since(Epoch time, Region& region, Stretches stretches) const;

 private:
  Epoch epoch() const { return events_.epoch_of(order_, lane_) + epoch::of_access(access_); }
  bool follows_all(Region& region, Stretches stretches, AccessKind kind) const;
  Intruder intruder(Epoch epoch, std::size_t word, bool writes) const;

  Events& events_;
  WarpOrder& order_;
  unsigned lane_;
  unsigned access_;
};

}  // namespace gpulab::sim
