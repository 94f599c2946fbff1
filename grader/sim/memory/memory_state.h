// The part of Memory that the engine shares with it.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "sim/memory/epoch.h"
#include "sim/memory/memory.h"
#include "sim/memory/origins.h"

namespace gpulab::sim {

class TextureObjects;

struct Memory::State {
  std::vector<Allocation*> owners;  // by gibibyte of the address range
  std::deque<Allocation> allocations;
  std::size_t next_unit = 0;
  // Of registered host memory, or null. Any of a launch's threads may call it.
  std::function<Allocation*(Address)> mirror_of;
  std::size_t heap_bytes = 0;  // from malloc in kernels
  std::size_t heap_limit = std::size_t{8} << 20;
  bool has_used_heap = false;
  std::size_t stack_limit = 1024;            // for each thread's recursive calls
  const TextureObjects* textures = nullptr;  // the device's
  Origins origins;
  Epoch time = 0;
};

// The byte of poison that belongs at this offset of an object.
constexpr std::byte poison_at(std::size_t offset) {
  return static_cast<std::byte>(kPoison >> (offset % sizeof kPoison * 8));
}

}  // namespace gpulab::sim
