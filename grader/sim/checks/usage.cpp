#include "sim/checks/usage.h"

#include <algorithm>

namespace gpulab::sim {

void Usage::include(const Usage& other) {
  if (!stores) stored_literal = other.stored_literal;
  if (stores && other.stores &&
      (stored_literal == nullptr || other.stored_literal == nullptr ||
       *stored_literal != *other.stored_literal || narrowest_write != other.narrowest_write)) {
    stored_literal = nullptr;
  }
  loads |= other.loads;
  stores |= other.stores;
  atomics |= other.atomics;
  is_observed |= other.is_observed;
  narrowest_write = std::min(narrowest_write, other.narrowest_write);
}

}  // namespace gpulab::sim
