#include "sim/engine/call_stack.h"

#include <algorithm>
#include <cstring>

namespace gpulab::sim {

LocalObject::LocalObject(std::uint32_t base, Extent extent)
    // An odd multiple of 16 keeps any access aligned, and spreads the lanes over the cache.
    : stride(((extent.size + 15) / 16 | 1) * 16),
      data(stride * kWarpSize),
      shadows(stride * kWarpSize),
      view(Space::local, kLocalWindow + base + extent.offset, extent.size, nullptr, nullptr, 0) {
  view.chip_address = extent.offset;
}

void LocalObject::unset(LaneMask lanes) const {
  if (view.size == 0) return;
  if (lanes == kAllLanes) {
    std::fill_n(shadows.data(), stride * kWarpSize, kNeverWritten);
    return;
  }
  for (const unsigned lane : EachLane{lanes}) {
    std::fill_n(&shadows[lane * stride], stride, kNeverWritten);
  }
}

Region& LocalObject::of_lane(unsigned lane) {
  view.data = &data[lane * stride];
  view.shadows = &shadows[lane * stride];
  view.undefined_bytes = view.size + 1;  // they are not counted, so this must never reach 0
  return view;
}

Frame::Frame(const Routine& routine, std::size_t depth)
    : routine(routine), parameters(frame_address(depth, true), {0, routine.parameter_bytes}) {
  for (const Extent extent : routine.locals) {
    locals.emplace_back(frame_address(depth, false) + locals.size() * kLocalGap, extent);
  }
}

void CallStack::open() {
  is_open_ = true;
  for (const auto& level : levels_) {
    for (const auto& frame : level) frame->lanes = 0;
  }
  enter(kernel_, 0, kAllLanes);
}

Frame& CallStack::enter(const Routine& routine, std::size_t depth, LaneMask lanes) {
  if (depth == levels_.size()) levels_.emplace_back();
  auto& level = levels_[depth];
  const auto known =
      std::ranges::find_if(level, [&](const auto& frame) { return &frame->routine == &routine; });
  Frame& frame =
      known != level.end() ? **known : *level.emplace_back(std::make_unique<Frame>(routine, depth));
  frame.lanes |= lanes;
  for (const LocalObject& object : frame.locals) object.unset(lanes);
  frame.parameters.unset(lanes);
  return frame;
}

Frame& CallStack::frame(std::size_t depth, unsigned lane) {
  if (!is_open_) open();
  return **std::ranges::find_if(levels_[depth],
                                [&](const auto& frame) { return has_lane(frame->lanes, lane); });
}

Frame& CallStack::push(const Routine& routine, LaneMask lanes) {
  for (const unsigned lane : EachLane{lanes}) ++depths_[lane];
  return enter(routine, depths_[first_lane(lanes)], lanes);
}

void CallStack::pop(Frame& frame, LaneMask lanes) {
  frame.lanes &= ~lanes;
  for (const unsigned lane : EachLane{lanes}) --depths_[lane];
}

LaneMask CallStack::lanes_in(const Routine& routine, std::size_t depth, LaneMask among) const {
  LaneMask found = 0;
  for (std::size_t level = depth; level > 0 && found != among; --level) {
    for (const auto& frame : levels_[level]) {
      if (&frame->routine == &routine) found |= frame->lanes & among;
    }
  }
  return found;
}

LocalObject* CallStack::find(Address address, LaneMask lanes) {
  const unsigned stretch = stretch_of(address);
  if (stretch / 2 > depth(first_lane(lanes))) return nullptr;
  Frame& found = frame(stretch / 2, first_lane(lanes));
  if ((lanes & ~found.lanes) != 0) return nullptr;
  if (stretch % 2 == 1) return &found.parameters;
  std::size_t nearest = found.locals.size() - 1;
  while (nearest > 0 && address + kLocalGap / 2 < found.locals[nearest].view.address) --nearest;
  return &found.locals[nearest];
}

Region* CallStack::region_of(Address address, unsigned lane) {
  LocalObject* const object = find(address, lane_bit(lane));
  return object != nullptr ? &object->of_lane(lane) : nullptr;
}

}  // namespace gpulab::sim
