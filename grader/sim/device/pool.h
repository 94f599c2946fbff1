// The accounts of a memory pool. Its allocations are placed like any others.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <utility>

namespace gpulab::sim {

constexpr std::uint64_t kDefaultPool = 1;  // its handle

struct Pool {
  // An H100's pools grow and shrink by this much.
  static constexpr std::uint64_t kStep = std::uint64_t{32} << 20;
  static std::uint64_t in_steps(std::uint64_t bytes) { return (bytes + kStep - 1) / kStep * kStep; }

  void take(std::uint64_t bytes) {
    used += bytes;
    most_used = std::max(most_used, used);
    reserved = std::max(reserved, in_steps(used));
    most_reserved = std::max(most_reserved, reserved);
  }

  void trim_to(std::uint64_t bytes) {
    if (bytes < reserved) reserved = in_steps(std::max(used, bytes));
  }

  // Takes in that the host has waited so many times in all.
  void note_waits(std::uint64_t count) {
    if (std::exchange(waits, count) != count) trim_to(release_threshold);
  }

  std::uint64_t waits = 0;
  std::array<int, 3> reuse_policies{1, 1, 1};
  std::uint64_t release_threshold = 0;  // what it keeps when the host waits
  std::uint64_t largest_size = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t used = 0;
  std::uint64_t most_used = 0;
  std::uint64_t reserved = 0;
  std::uint64_t most_reserved = 0;
};

}  // namespace gpulab::sim
