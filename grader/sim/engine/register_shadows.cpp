#include "sim/engine/register_shadows.h"

#include <cstring>

#include "sim/engine/worker.h"

namespace gpulab::sim {
namespace {

Shadow first_shadow(const Op& op, Warp& warp, unsigned lane) {
  for (const Slot input : op.detail->inputs) {
    if (const Shadow shadow = shadow_in_use(op, warp, input, lane); shadow != kDefined)
      return shadow;
  }
  return kDefined;
}

bool has_defined_input(const Op& op, const Warp& warp, unsigned lane, std::uint32_t value) {
  return std::any_of(op.detail->inputs.begin(), op.detail->inputs.end(), [&](Slot input) {
    return warp.shadows.get(input, lane) == kDefined &&
           warp.lanes<std::uint32_t>(input)[lane] == value;
  });
}

Shadow output_shadow(const Op& op, Warp& warp, unsigned lane) {
  const std::vector<Slot>& inputs = op.detail->inputs;
  switch (op.detail->flow) {
    case Flow::copy:
      return warp.shadows.get(inputs[0], lane);
    case Flow::packing:
      return std::max(warp.shadows.get(inputs[0], lane), warp.shadows.get(inputs[1], lane));
    case Flow::select: {
      const Shadow condition = shadow_in_use(op, warp, inputs[2], lane);
      const Slot picked = inputs[warp.lanes<std::uint32_t>(inputs[2])[lane] != 0 ? 0 : 1];
      return condition != kDefined ? condition : warp.shadows.get(picked, lane);
    }
    case Flow::conjunction:
      return has_defined_input(op, warp, lane, 0) ? kDefined : first_shadow(op, warp, lane);
    case Flow::disjunction:
      return has_defined_input(op, warp, lane, ~0U) ? kDefined : first_shadow(op, warp, lane);
    default:
      return first_shadow(op, warp, lane);
  }
}

}  // namespace

LaneMask RegisterShadows::lanes_with(Slot slot, Shadow least, Shadow most) const {
  const Row& row = rows_[slot / kRowBytes];
  const auto is_wanted = [&](Shadow shadow) { return shadow >= least && shadow <= most; };
  // Mostly the lanes are all alike.
  if (row.lanes == 0 || std::memcmp(&row.shadows[0], &row.shadows[1], kWarpSize - 1) == 0) {
    return is_wanted(row.shadows[0]) ? row.lanes : 0;
  }
  LaneMask found = 0;
  for (const unsigned lane : EachLane{row.lanes}) {
    found |= is_wanted(row.shadows[lane]) ? lane_bit(lane) : 0;
  }
  return found;
}

void run_tracking_shadows(const Op& op, Warp& warp) {
  const OpDetail& detail = *op.detail;
  LaneMask tainted = 0;
  for (const Slot input : detail.inputs) tainted |= warp.shadows.tainted(input);
  tainted &= warp.active;
  if (tainted != 0 && detail.flow == Flow::own) return detail.on_tainted(op, warp);

  std::array<Shadow, kWarpSize> shadows{};
  for (const unsigned lane : EachLane{tainted}) shadows[lane] = output_shadow(op, warp, lane);
  for (const Slot output : detail.outputs) {
    warp.shadows.clear(output, warp.active | op.free_lanes);
    for (const unsigned lane : EachLane{tainted}) warp.shadows.set(output, lane, shadows[lane]);
  }
  op.run(op, warp);
}

Shadow unset_variable_shadow(const Op& op, Warp& warp, unsigned lane) {
  if (warp.worker.reporter().is_in_library(warp.at(op, lane))) return kDefined;
  return warp.worker.reporter().suspect(Suspicion::unset, warp.at(op, lane), 0,
                                        [] { return fault::UnsetVariable{}; });
}

Shadow shadow_in_use(const Op& op, Warp& warp, Slot slot, unsigned lane) {
  const Shadow shadow = warp.shadows.get(slot, lane);
  if (is_in_flight(shadow)) {
    return warp.worker.reporter().suspect(Suspicion::race, warp.at(op, lane), kFirstInFlight,
                                          [] { return fault::EarlySum{}; });
  }
  return shadow != kNeverAssigned ? shadow : unset_variable_shadow(op, warp, lane);
}

void report_use(const Op& op, Warp& warp, Slot slot, ValueUse how) {
  for (const unsigned lane : EachLane{warp.shadows.tainted(slot) & warp.active}) {
    const Shadow shadow = shadow_in_use(op, warp, slot, lane);
    if (warp.worker.events.use(shadow, warp.at(op, lane), how)) {
      warp.worker.meter.wind_down();
    }
  }
}

}  // namespace gpulab::sim
