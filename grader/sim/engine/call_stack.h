// A warp's calls to device functions, and the local memory of each of its threads.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "sim/engine/local_object.h"
#include "sim/engine/program.h"

namespace gpulab::sim {

// The frame at depth d has stretches 2d and 2d + 1 of the local window.
constexpr std::uint32_t frame_address(std::size_t depth, bool parameters) {
  return stretch_address(2 * depth + (parameters ? 1 : 0));
}

// A frame's local objects lie this far apart.
constexpr std::uint32_t kLocalGap = 8 << 10;
constexpr std::size_t kMostLocalObjects = 48;

// For all the lanes that are in one routine at one depth.
struct Frame {
  Frame(const Routine& routine, std::size_t depth);

  const Routine& routine;
  LaneMask lanes = 0;
  std::vector<LocalObject> locals;
  LocalObject parameters;
  std::array<const BasicBlock*, kWarpSize> callers{};
  // Of the same routine further up, under recursion.
  LaneMask recursing = 0;
  ZeroedArray<std::byte> saved_registers;
  LaneMask with_saved_shadows = 0;
  std::vector<std::array<Shadow, kWarpSize>> saved_shadows;  // by row
};

class CallStack {
 public:
  static constexpr std::size_t kDeepest = kStretches / 2;

  explicit CallStack(const Routine& kernel) : kernel_(kernel) {}

  void clear() {
    if (std::exchange(is_open_, false)) depths_ = {};
    last_array_ = nullptr;
  }
  std::size_t depth(unsigned lane) const { return depths_[lane]; }  // 0 in the kernel itself

  // The lane's frame at a depth that it has reached.
  Frame& frame(std::size_t depth, unsigned lane) {
    if (!is_open_) open();
    const std::unique_ptr<Frame>* found = levels_[depth].data();
    while (!has_lane((*found)->lanes, lane)) ++found;
    return **found;
  }
  // For lanes that are all at one depth.
  Frame& push(const Routine& routine, LaneMask lanes);
  void pop(Frame& frame, LaneMask lanes);
  // Those `among` the lanes at this depth that are in the routine, there or further up.
  LaneMask lanes_in(const Routine& routine, std::size_t depth, LaneMask among) const;

  // The object that an address in or near it names, if it is the same for all these lanes.
  LocalObject* find(Address address, LaneMask lanes) {
    const unsigned stretch = stretch_of(address);
    if (stretch / 2 > depth(first_lane(lanes))) return nullptr;
    Frame& found = frame(stretch / 2, first_lane(lanes));
    if ((lanes & ~found.lanes) != 0) return nullptr;
    if (stretch % 2 == 1) return &found.parameters;
    LocalObject* nearest = &found.locals.back();
    while (nearest != found.locals.data() && address + kLocalGap / 2 < nearest->address())
      --nearest;
    if (stretch == 0) last_array_ = nearest;
    return nearest;
  }
  // The array of the kernel's own that was last found, if any.
  LocalObject* last_array() const { return last_array_; }

 private:
  void open();
  Frame& enter(const Routine& routine, std::size_t depth, LaneMask lanes);

  const Routine& kernel_;
  bool is_open_ = false;  // only once it is used, as most kernels need none
  LocalObject* last_array_ = nullptr;
  std::array<std::uint16_t, kWarpSize> depths_{};
  // By depth. They are kept when they are left, for their memory.
  std::vector<std::vector<std::unique_ptr<Frame>>> levels_;
};

}  // namespace gpulab::sim
