// How many blocks of a kernel an SM holds at once.
#pragma once

#include <cstdint>

#include "sim/model/counters.h"

namespace gpulab::sim {

struct BlockNeeds {
  std::uint64_t threads = 0;
  unsigned registers = 0;  // for each thread; 0 if unknown
  std::uint64_t shared_bytes = 0;
};

constexpr unsigned registers_or_default(unsigned registers) {
  return registers > 0 ? registers : 32;
}

// `blocks_per_sm` is 0 if not even one block fits.
Occupancy occupancy_of(const BlockNeeds& block, std::uint64_t grid_blocks = 1);

}  // namespace gpulab::sim
