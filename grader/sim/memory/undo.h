// What a region held before a launch wrote to it, so that the launch can be taken back.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "sim/memory/region.h"

namespace gpulab::sim {

// Any number of threads may save at once. Each page is copied before its first write.
class Undo {
 public:
  explicit Undo(Region& region);

  void save(std::size_t offset) {
    const std::size_t page = offset / kPageBytes;
    if (state_of(page).load(std::memory_order_acquire) < zeros) save_page(page);
  }
  void restore();

 private:
  static constexpr std::size_t kPageBytes = 1024;
  enum State : std::uint8_t { unsaved, saving, zeros, copied };

  std::atomic_ref<State> state_of(std::size_t page) const { return std::atomic_ref(states_[page]); }
  void save_page(std::size_t page);

  Region& region_;
  bool is_blank_;  // fresh from `cudaMalloc`, with nothing to lose
  ZeroedArray<State> states_;
  ZeroedArray<Shadow> shadows_;
};

}  // namespace gpulab::sim
