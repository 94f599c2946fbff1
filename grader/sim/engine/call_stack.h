// One thread's calls to device functions, and the local memory of each.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "sim/engine/program.h"
#include "sim/memory/region.h"

namespace gpulab::sim {

struct Frame {
  const Routine* routine = nullptr;
  const BasicBlock* caller = nullptr;
  std::vector<std::unique_ptr<Region>> locals;
  std::unique_ptr<Region> parameters;
  std::vector<std::byte> saved_registers;  // of the same routine further up, under recursion
  std::vector<Shadow> saved_shadows;
};

// The frame at depth d has stretches 2d and 2d + 1 of the local window.
constexpr std::uint32_t frame_address(std::size_t depth, bool parameters) {
  return stretch_address(2 * depth + (parameters ? 1 : 0));
}

// A frame's local objects lie this far apart.
constexpr std::uint32_t kLocalGap = 8 << 10;
constexpr std::size_t kMostLocalObjects = 48;

class CallStack {
 public:
  static constexpr std::size_t kDeepest = kStretches / 2;

  void clear() { size_ = 0; }
  std::size_t size() const { return size_; }
  Frame& top() { return frames_[size_ - 1]; }
  Frame& push(const Routine& routine);
  Frame& pop() { return frames_[--size_]; }
  bool is_running(const Routine& routine) const;
  Region* find(Address address);

 private:
  std::vector<Frame> frames_;  // kept beyond `size_`, for their memory
  std::size_t size_ = 0;
};

// Each moves one lane, and returns the block that it runs next.
BlockIndex enter_call(Warp& warp, unsigned lane, const BasicBlock& caller);
BlockIndex leave_call(Warp& warp, unsigned lane);

}  // namespace gpulab::sim
