// Finds the binding for a warp's request, or measures a request that has none.
#pragma once

#include <algorithm>
#include <cstring>

#include "sim/engine/ops/lanewise.h"

namespace gpulab::sim {

// Tests one request after another against a binding. It copies all that it needs, since the
// compiler must assume that any store to a register changes the binding.
template <VectorUnit kUnit, class Register>
class Fit {
 public:
  static constexpr std::size_t kNone = ~std::size_t{0};

  Fit(const Binding& binding, Slot slot)
      : slot_(slot),
        first_slot_(slot + binding.first_lane * sizeof(Register)),
        origin_(binding.origin),
        limit_(binding.limit),
        lanes_(binding.lanes),
        first_offset_(binding.first_offset),
        misalignment_(binding.misalignment) {
    if constexpr (sizeof(Register) == 8) {
      offsets_ = binding.pattern->wide_offsets.data();
    } else {
      offsets_ = binding.pattern->offsets.data();
    }
  }

  // The request's lowest offset in the region, or kNone if the binding does not hold for it.
  std::size_t begin_of(const Warp& warp) const {
    if (warp.active != lanes_) return kNone;
    Register lowest;
    std::memcpy(&lowest, warp.registers.data() + first_slot_, sizeof lowest);
    lowest -= first_offset_;
    const std::size_t begin = lowest + origin_;
    if (begin > limit_ || (begin & misalignment_) != 0) return kNone;
    return Vectors<kUnit>::follows(warp.lanes<Register>(slot_), lowest, offsets_, lanes_) ? begin
                                                                                          : kNone;
  }

 private:
  const Register* offsets_;
  std::size_t slot_;
  std::size_t first_slot_;
  Address origin_;
  std::size_t limit_;
  LaneMask lanes_;
  std::uint32_t first_offset_;
  std::uint32_t misalignment_;
};

// Whether the binding holds for the warp's present request. If so, its `begin` is now that one's.
template <VectorUnit kUnit>
bool fits(Binding& binding, const Warp& warp, Slot slot) {
  if (binding.lanes != warp.active) return false;
  binding.begin = binding.site->wide_address ? Fit<kUnit, u64>(binding, slot).begin_of(warp)
                                             : Fit<kUnit, u32>(binding, slot).begin_of(warp);
  return binding.begin != Fit<kUnit, u32>::kNone;
}

// Each finds the shape of a request and its lowest address. False where the lanes lie too far
// apart, or are not all aligned alike.
constexpr u32 kFurthestLane = 1 << 29;

template <class Register>
bool measure_few(Shape& shape, Address& lowest, const Register* addresses) {
  const LaneMask lanes = shape.lanes;
  Register least = ~Register{0};
  Register most = 0;
  Register all_bits = 0;
  const Register first = addresses[first_lane(lanes)];
  for (const unsigned lane : EachLane{lanes}) {
    least = std::min(least, addresses[lane]);
    most = std::max(most, addresses[lane]);
    all_bits |= addresses[lane] ^ first;
  }
  shape.offsets = {};
  u32 out_of_row = 0;
  for (const unsigned lane : EachLane{lanes}) {
    const u32 offset = addresses[lane] - least;
    shape.offsets[lane] = offset;
    out_of_row |= offset ^ (lane - first_lane(lanes)) * shape.lane_bytes;
  }
  shape.is_row = out_of_row == 0;
  shape.span = most - least + shape.lane_bytes;
  lowest = least;
  return most - least < kFurthestLane && (all_bits & (shape.lane_bytes - 1)) == 0;
}

template <class Register>
bool measure_many(Shape& shape, Address& lowest, const Register* __restrict addresses) {
  const LaneMask lanes = shape.lanes;
  const int lane_shift = std::countr_zero(shape.lane_bytes);
  const unsigned leader = first_lane(lanes);
  const Register first = addresses[leader];
  alignas(64) std::array<u32, kWarpSize> active;
  alignas(64) std::array<u32, kWarpSize> steps;  // from `kFurthestLane` before the first
  u32 all_bits = 0;
  u32 out_of_row = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    active[lane] = as_predicate((lanes & kLaneBits[lane]) != 0);
    const Register step = addresses[lane] - first + kFurthestLane;
    const u32 near = static_cast<u32>(step) | as_predicate(static_cast<u32>(u64{step} >> 32) != 0);
    steps[lane] = (near & active[lane]) | (kFurthestLane & ~active[lane]);
    out_of_row |= (near ^ (kFurthestLane + ((lane - leader) << lane_shift))) & active[lane];
  }
  u32 least = kFurthestLane;
  u32 most = kFurthestLane + ((std::bit_width(lanes) - 1 - leader) << lane_shift);
  shape.is_row = out_of_row == 0;
  if (!shape.is_row) {
    most = kFurthestLane;
    for (const u32 step : steps) {
      all_bits |= step;
      least = std::min(least, step);
      most = std::max(most, step);
    }
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    shape.offsets[lane] = (steps[lane] - least) & active[lane];
  }
  shape.span = most - least + shape.lane_bytes;
  lowest = Address{first} + least - kFurthestLane;
  return all_bits < 2 * kFurthestLane && (all_bits & (shape.lane_bytes - 1)) == 0;
}

template <class Register>
bool measure(Shape& shape, Address& lowest, const Register* addresses) {
  constexpr int kFewLanes = 4;
  return std::popcount(shape.lanes) <= kFewLanes ? measure_few(shape, lowest, addresses)
                                                 : measure_many(shape, lowest, addresses);
}

// Finds a binding for the warp's request. False if there can be none.
struct Rebind {
  template <VectorUnit kUnit>
  static bool run(const Op& op, Warp& warp) {
    SiteCache& sites = warp.worker.sites;
    const Site& site = warp.worker.program.sites[op.mode];
    Binding*& binding = sites.binding_of(op);
    if (fits<kUnit>(*binding, warp, op.slots[0])) return true;
    Binding* const likeliest = std::has_single_bit(warp.active)
                                   ? sites.binding_of_lane(op, first_lane(warp.active))
                                   : binding->next;
    if (likeliest != nullptr && fits<kUnit>(*likeliest, warp, op.slots[0])) {
      binding = likeliest;
      return true;
    }
    Shape& shape = sites.passing_pattern();
    shape.lanes = warp.active;
    shape.lane_bytes = site.lane_bytes();
    Address lowest = 0;
    return (site.wide_address ? measure(shape, lowest, warp.lanes<u64>(op.slots[0]))
                              : measure(shape, lowest, warp.lanes<u32>(op.slots[0]))) &&
           sites.bind(op, warp, lowest);
  }
};

}  // namespace gpulab::sim
