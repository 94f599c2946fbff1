#include "sim/engine/call_stack.h"

#include <algorithm>

namespace gpulab::sim {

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
  for (LocalObject& object : frame.locals) object.unset(lanes);
  frame.parameters.unset(lanes);
  return frame;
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

}  // namespace gpulab::sim
