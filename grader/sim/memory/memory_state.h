// The part of Memory that the engine shares with it.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "sim/memory/epoch.h"
#include "sim/memory/memory.h"
#include "sim/memory/origins.h"

namespace gpulab::sim {

struct Memory::State {
  std::vector<Allocation*> owners;  // by gibibyte of the address range
  std::deque<Allocation> allocations;
  std::size_t next_unit = 0;
  std::size_t heap_bytes = 0;  // from malloc in kernels
  Origins origins;
  Epoch time = 0;
};

// The byte of poison that belongs at this offset of an object.
constexpr std::byte poison_at(std::size_t offset) {
  return static_cast<std::byte>(kPoison >> (offset % sizeof kPoison * 8));
}

}  // namespace gpulab::sim
