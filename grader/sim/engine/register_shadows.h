// Which lanes of a warp's registers hold suspect values.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "finding/fault.h"
#include "sim/engine/program.h"
#include "sim/memory/region.h"

namespace gpulab::sim {

using LaneShadows = std::array<Shadow, kWarpSize>;

// How many of a worker's warps have shadows in each register, so that a gang need not ask them all.
class TaintedSlots {
 public:
  explicit TaintedSlots(Slot register_bytes) : warps_(register_bytes / kRowBytes) {}

  bool any() const { return total_ != 0; }
  bool any_of(const Op& op) const {
    const auto is_tainted = [&](Slot slot) { return warps_[slot / kRowBytes] != 0; };
    return std::ranges::any_of(op.detail->inputs, is_tainted) ||
           std::ranges::any_of(op.detail->outputs, is_tainted);
  }
  void add(Slot slot, int warps) {
    warps_[slot / kRowBytes] += warps;
    total_ += warps;
  }

 private:
  std::int64_t total_ = 0;
  std::vector<int> warps_;
};

class RegisterShadows {
 public:
  RegisterShadows(Slot register_bytes, TaintedSlots& all)
      : rows_(register_bytes / kRowBytes), all_(all) {}

  // False nearly always, which lets ops run without looking at shadows.
  bool any() const { return tainted_rows_ != 0; }
  LaneMask tainted(Slot slot) const { return rows_[slot / kRowBytes].lanes; }
  Shadow get(Slot slot, unsigned lane) const {
    return has_lane(tainted(slot), lane) ? rows_[slot / kRowBytes].shadows[lane] : kDefined;
  }
  LaneShadows get(Slot slot) const;

  void clear(Slot slot, LaneMask lanes) {
    LaneMask& held = rows_[slot / kRowBytes].lanes;
    if (held == 0) return;
    held &= ~lanes;
    if (held == 0) count_row(slot, -1);
  }
  void clear_below(Slot end) {
    for (Slot slot = 0; slot < end && any(); slot += kRowBytes) clear(slot, kAllLanes);
  }
  void set(Slot slot, unsigned lane, Shadow shadow) {
    if (shadow == kDefined) {
      if (any()) clear(slot, lane_bit(lane));
      return;
    }
    Row& row = rows_[slot / kRowBytes];
    if (row.lanes == 0) count_row(slot, 1);
    row.lanes |= lane_bit(lane);
    row.shadows[lane] = shadow;
  }
  void set_lanes(Slot slot, LaneMask lanes, const LaneShadows& shadows);
  // For all the lanes, and a shadow that is not kDefined.
  void fill(Slot slot, Shadow shadow) {
    Row& row = rows_[slot / kRowBytes];
    if (std::exchange(row.lanes, kAllLanes) == 0) count_row(slot, 1);
    row.shadows.fill(shadow);
  }
  // The lanes whose shadow is from `least` to `most`.
  LaneMask lanes_with(Slot slot, Shadow least, Shadow most) const;

 private:
  struct Row {
    LaneMask lanes = 0;
    LaneShadows shadows{};
  };

  void count_row(Slot slot, int change) {
    tainted_rows_ += change;
    all_.add(slot, change);
  }

  int tainted_rows_ = 0;
  std::vector<Row> rows_;
  TaintedSlots& all_;
};

// Runs an op in a warp that has shadows, and passes them on to its outputs.
void run_tracking_shadows(const Op& op, Warp& warp);

// The shadow for a variable that nothing set, and that this op uses.
Shadow unset_variable_shadow(const Op& op, Warp& warp, unsigned lane);

// The shadow of a lane's input. A register that nothing set gets its origin here, at its first use.
Shadow shadow_in_use(const Op& op, Warp& warp, Slot slot, unsigned lane);
// The same for several. What it gives for the other lanes means nothing.
LaneShadows shadows_in_use(const Op& op, Warp& warp, Slot slot, LaneMask lanes);

// Reports the origin of each active lane's shadow, which has reached a branch or the like.
void report_use(const Op& op, Warp& warp, Slot slot, ValueUse how);

}  // namespace gpulab::sim
