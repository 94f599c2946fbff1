#include "sim/engine/register_shadows.h"

#include <bit>
#include <utility>

#include "sim/engine/worker.h"

namespace gpulab::sim {
namespace {

// Eight lanes make a word, in which each has one bit of its own byte.
using Octets = std::array<std::uint64_t, kWarpSize / kOctet>;
constexpr std::uint64_t kOwnBits = 0x8040201008040201;
constexpr std::uint64_t kEachByte = 0x0101010101010101;

LaneMask lanes_between(const LaneShadows& shadows, Shadow least, Shadow most) {
  LaneShadows are_wanted;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    are_wanted[lane] = shadows[lane] >= least && shadows[lane] <= most ? 0xff : 0;
  }
  LaneMask lanes = 0;
  for (const std::uint64_t octet : std::bit_cast<Octets>(are_wanted)) {
    lanes = lanes >> kOctet | (octet & kOwnBits) * kEachByte >> 56 << (kWarpSize - kOctet);
  }
  return lanes;
}

void blend_shadows(LaneShadows& out, const LaneShadows& shadows, LaneMask lanes) {
  Octets octets;
  for (std::uint64_t& octet : octets) {
    octet = (std::exchange(lanes, lanes >> kOctet) & 0xff) * kEachByte & kOwnBits;
  }
  const auto takes = std::bit_cast<LaneShadows>(octets);
  LaneShadows blended;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const Shadow taken = takes[lane] != 0 ? 0xff : 0;
    blended[lane] = (shadows[lane] & taken) | (out[lane] & ~taken);
  }
  out = blended;
}

constexpr LaneShadows kAllLanesDefined = [] {
  LaneShadows shadows;
  shadows.fill(kDefined);
  return shadows;
}();

// Each lane's is that of its first input that has one.
LaneShadows first_shadows(const Op& op, Warp& warp, LaneMask lanes) {
  LaneShadows shadows = kAllLanesDefined;
  for (const Slot input : op.detail->inputs) {
    const LaneMask tainted = warp.shadows.tainted(input) & lanes;
    if (tainted == 0) continue;
    blend_shadows(shadows, shadows_in_use(op, warp, input, tainted), tainted);
    lanes &= lanes_between(shadows, kDefined, kDefined);
  }
  return shadows;
}

LaneMask lanes_with_defined_input(const Op& op, const Warp& warp, std::uint32_t value) {
  LaneMask found = 0;
  for (const Slot input : op.detail->inputs) {
    LaneMask equal = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      equal |= warp.lanes<std::uint32_t>(input)[lane] == value ? kLaneBits[lane] : 0;
    }
    found |= equal & ~warp.shadows.tainted(input);
  }
  return found;
}

LaneShadows output_shadows(const Op& op, Warp& warp, LaneMask lanes) {
  const std::vector<Slot>& inputs = op.detail->inputs;
  const auto lane_by_lane = [&](auto shadow_of) {
    LaneShadows shadows{};
    for (const unsigned lane : EachLane{lanes}) shadows[lane] = shadow_of(lane);
    return shadows;
  };
  switch (op.detail->flow) {
    case Flow::copy:
      return warp.shadows.get(inputs[0]);
    case Flow::packing:
      return lane_by_lane([&](unsigned lane) {
        return std::max(warp.shadows.get(inputs[0], lane), warp.shadows.get(inputs[1], lane));
      });
    case Flow::select:
      return lane_by_lane([&](unsigned lane) {
        const Shadow condition = shadow_in_use(op, warp, inputs[2], lane);
        const Slot picked = inputs[warp.lanes<std::uint32_t>(inputs[2])[lane] != 0 ? 0 : 1];
        return condition != kDefined ? condition : warp.shadows.get(picked, lane);
      });
    case Flow::conjunction:
      return first_shadows(op, warp, lanes & ~lanes_with_defined_input(op, warp, 0));
    case Flow::disjunction:
      return first_shadows(op, warp, lanes & ~lanes_with_defined_input(op, warp, ~0U));
    default:
      return first_shadows(op, warp, lanes);
  }
}

}  // namespace

LaneShadows RegisterShadows::get(Slot slot) const {
  const Row& row = rows_[slot / kRowBytes];
  LaneShadows shadows = kAllLanesDefined;
  blend_shadows(shadows, row.shadows, row.lanes);
  return shadows;
}

void RegisterShadows::set_lanes(Slot slot, LaneMask lanes, const LaneShadows& shadows) {
  const LaneMask defined = lanes_between(shadows, kDefined, kDefined);
  clear(slot, lanes & defined);
  lanes &= ~defined;
  if (lanes == 0) return;
  Row& row = rows_[slot / kRowBytes];
  if (std::exchange(row.lanes, row.lanes | lanes) == 0) count_row(slot, 1);
  blend_shadows(row.shadows, shadows, lanes);
}

LaneMask RegisterShadows::lanes_with(Slot slot, Shadow least, Shadow most) const {
  const Row& row = rows_[slot / kRowBytes];
  return row.lanes == 0 ? 0 : row.lanes & lanes_between(row.shadows, least, most);
}

void run_tracking_shadows(const Op& op, Warp& warp) {
  const OpDetail& detail = *op.detail;
  LaneMask tainted = 0;
  for (const Slot input : detail.inputs) tainted |= warp.shadows.tainted(input);
  tainted &= warp.active;
  if (tainted != 0 && detail.flow == Flow::own) return detail.on_tainted(op, warp);

  const LaneShadows shadows = tainted != 0 ? output_shadows(op, warp, tainted) : LaneShadows{};
  for (const Slot output : detail.outputs) {
    warp.shadows.clear(output, warp.active | op.free_lanes);
    if (tainted != 0) warp.shadows.set_lanes(output, tainted, shadows);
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

LaneShadows shadows_in_use(const Op& op, Warp& warp, Slot slot, LaneMask lanes) {
  LaneShadows shadows = warp.shadows.get(slot);
  const LaneMask without_origin = lanes_between(shadows, kFirstInFlight, kNeverAssigned);
  for (const unsigned lane : EachLane{lanes & without_origin}) {
    shadows[lane] = shadow_in_use(op, warp, slot, lane);
  }
  return shadows;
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
