// What a kernel's code may do to a region.
#pragma once

#include "sim/checks/observer.h"

namespace gpulab::sim {

struct Usage {
  bool loads = false;
  bool stores = false;
  bool atomics = false;
  bool is_observed = false;                     // by an atomic whose result counts, or by a poll
  unsigned narrowest_write = 16;                // in bytes
  const ir::Operand* stored_literal = nullptr;  // if that is what all its stores write

  void include(const Usage& other);
  bool writes() const { return stores || atomics; }
  // As in `*found = 1`. Such stores cannot race in any way that matters.
  bool only_flags() const { return stored_literal != nullptr && !loads && !atomics; }
  // Then the order of the writes is all that there is to keep.
  bool cannot_race() const { return only_flags() || (atomics && !loads && !stores); }
  bool can_be_queued() const { return cannot_race() && !is_observed; }
  bool allows(AccessKind kind, unsigned bytes) const {
    if (kind == AccessKind::load) return loads;
    return (kind == AccessKind::store ? stores : atomics) && bytes >= narrowest_write;
  }
};

}  // namespace gpulab::sim
