#include "sim/exec/register_marks.h"

#include "sim/exec/machine.h"

namespace gpulab::sim {
namespace {

Mark first_mark(const Op& op, Warp& warp, unsigned lane) {
  for (const Slot input : op.detail->inputs) {
    if (const Mark mark = mark_in_use(op, warp, input, lane); mark != kSound) return mark;
  }
  return kSound;
}

bool has_sound_input(const Op& op, const Warp& warp, unsigned lane, std::uint32_t value) {
  return std::any_of(op.detail->inputs.begin(), op.detail->inputs.end(), [&](Slot input) {
    return warp.marks.get(input, lane) == kSound && warp.lanes<std::uint32_t>(input)[lane] == value;
  });
}

Mark output_mark(const Op& op, Warp& warp, unsigned lane) {
  const std::vector<Slot>& inputs = op.detail->inputs;
  switch (op.detail->flow) {
    case Flow::copy:
      return warp.marks.get(inputs[0], lane);
    case Flow::packing:
      return std::max(warp.marks.get(inputs[0], lane), warp.marks.get(inputs[1], lane));
    case Flow::select: {
      const Mark condition = mark_in_use(op, warp, inputs[2], lane);
      const Slot picked = inputs[warp.lanes<std::uint32_t>(inputs[2])[lane] != 0 ? 0 : 1];
      return condition != kSound ? condition : warp.marks.get(picked, lane);
    }
    case Flow::conjunction:
      return has_sound_input(op, warp, lane, 0) ? kSound : first_mark(op, warp, lane);
    case Flow::disjunction:
      return has_sound_input(op, warp, lane, ~0U) ? kSound : first_mark(op, warp, lane);
    default:
      return first_mark(op, warp, lane);
  }
}

}  // namespace

void run_tracking_marks(const Op& op, Warp& warp) {
  const OpDetail& detail = *op.detail;
  LaneMask marked = 0;
  for (const Slot input : detail.inputs) marked |= warp.marks.marked(input);
  marked &= warp.active;
  if (marked != 0 && detail.flow == Flow::own) return detail.on_marked(op, warp);

  std::array<Mark, kWarpSize> marks{};
  for (const unsigned lane : EachLane{marked}) marks[lane] = output_mark(op, warp, lane);
  for (const Slot output : detail.outputs) {
    warp.marks.clear(output, warp.active | op.free_lanes);
    for (const unsigned lane : EachLane{marked}) warp.marks.set(output, lane, marks[lane]);
  }
  op.run(op, warp);
}

Mark unset_variable_mark(const Op& op, Warp& warp, unsigned lane) {
  const Witness user = warp.witness(op, lane);
  return warp.machine.origins.intern(Cause::unset, user, 0,
                                     [&] { return describe_unset_register(user); });
}

Mark mark_in_use(const Op& op, Warp& warp, Slot slot, unsigned lane) {
  const Mark mark = warp.marks.get(slot, lane);
  return mark != kNeverAssigned ? mark : unset_variable_mark(op, warp, lane);
}

void report_use(const Op& op, Warp& warp, Slot slot, const char* how) {
  for (const unsigned lane : EachLane{warp.marks.marked(slot) & warp.active}) {
    const Mark mark = mark_in_use(op, warp, slot, lane);
    if (warp.machine.origins.note_use(mark, warp.witness(op, lane), how)) {
      warp.machine.meter.wind_down();
    }
  }
}

}  // namespace gpulab::sim
