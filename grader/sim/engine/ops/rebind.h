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
  Fit(const Binding& binding, Slot slot)
      : slot_(slot),
        first_slot_(slot + binding.first_lane * sizeof(Register)),
        origin_(binding.origin),
        limit_(binding.limit),
        lanes_(binding.lanes),
        first_step_(binding.first_step),
        bias_(binding.bias),
        highest_(binding.highest),
        shift_(binding.shift),
        misalignment_(binding.misalignment) {
    if constexpr (sizeof(Register) == 8) {
      steps_ = binding.pattern->wide_offsets.data();
    } else {
      steps_ = binding.steps.data();
    }
  }

  // The request's lowest offset in the region, or Binding::kNowhere if the binding does not hold
  // for it.
  std::size_t begin_of(const Warp& warp) const {
    if (warp.active != lanes_) return Binding::kNowhere;
    Register lowest;
    std::memcpy(&lowest, warp.registers.data() + first_slot_, sizeof lowest);
    lowest -= first_step_;
    std::size_t begin = lowest + origin_;
    if constexpr (sizeof(Register) == 4) {
      if (lowest + bias_ > highest_) return Binding::kNowhere;
      begin = (Address{lowest + bias_} << shift_) + origin_;
    }
    if (begin > limit_ || (begin & misalignment_) != 0) return Binding::kNowhere;
    return Vectors<kUnit>::follows(warp.lanes<Register>(slot_), lowest, steps_, lanes_)
               ? begin
               : Binding::kNowhere;
  }

 private:
  const Register* steps_;
  std::size_t slot_;
  std::size_t first_slot_;
  Address origin_;
  std::size_t limit_;
  LaneMask lanes_;
  std::uint32_t first_step_;
  std::uint32_t bias_;
  std::uint32_t highest_;
  std::uint32_t shift_;
  std::uint32_t misalignment_;
};

// Whether the binding holds for the warp's present request. If so, its `begin` is now that one's.
template <VectorUnit kUnit>
bool fits(Binding& binding, const Warp& warp, Slot slot) {
  if (binding.lanes != warp.active) return false;
  binding.begin = binding.site->wide_address ? Fit<kUnit, u64>(binding, slot).begin_of(warp)
                                             : Fit<kUnit, u32>(binding, slot).begin_of(warp);
  return binding.begin != Binding::kNowhere;
}

// Each finds the shape of a request and its lowest address. False where the lanes lie too far
// apart, or are not all aligned alike.
constexpr u32 kFurthestLane = 1 << 29;

template <class Register>
bool measure_few(Shape& shape, Address& lowest, const Register* registers, Addressing addressing) {
  const auto address_of = [&](unsigned lane) {
    if constexpr (sizeof(Register) == 8) return registers[lane] + addressing.origin;
    return addressing.address_of(registers[lane]);
  };
  const LaneMask lanes = shape.lanes;
  const unsigned lane_bytes = shape.lane_bytes;
  Address least = ~Address{0};
  for (const unsigned lane : EachLane{lanes}) least = std::min(least, address_of(lane));
  shape.offsets = {};
  Address most = 0;
  Address all_bits = 0;
  Address out_of_row = 0;
  for (const unsigned lane : EachLane{lanes}) {
    const Address offset = address_of(lane) - least;
    shape.offsets[lane] = offset;
    most = std::max(most, offset);
    all_bits |= offset;
    out_of_row |= offset ^ Address{lane - first_lane(lanes)} * lane_bytes;
  }
  shape.is_row = out_of_row == 0;
  shape.span = most + lane_bytes;
  lowest = least;
  return most < kFurthestLane && (all_bits & (lane_bytes - 1)) == 0;
}

template <class Register>
bool measure_many(Shape& shape, Address& lowest, const Register* __restrict registers,
                  Addressing addressing) {
  const LaneMask lanes = shape.lanes;
  const int lane_shift = std::countr_zero(shape.lane_bytes);
  const unsigned shift = addressing.shift;
  const unsigned leader = first_lane(lanes);
  const Register first = registers[leader];
  const u32 reach = kFurthestLane >> shift;
  alignas(64) std::array<u32, kWarpSize> active;
  alignas(64) std::array<u32, kWarpSize> steps;  // in bytes, from `kFurthestLane` before the first
  u32 all_steps = 0;
  u32 out_of_row = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    active[lane] = as_predicate((lanes & kLaneBits[lane]) != 0);
    const Register step = registers[lane] - first + reach;
    const u32 near = static_cast<u32>(step) | as_predicate(static_cast<u32>(u64{step} >> 32) != 0);
    const u32 own = (near & active[lane]) | (reach & ~active[lane]);
    all_steps |= own;
    steps[lane] = own << shift;
    out_of_row |= (steps[lane] ^ (kFurthestLane + ((lane - leader) << lane_shift))) & active[lane];
  }
  u32 least = kFurthestLane;
  u32 most = kFurthestLane + ((std::bit_width(lanes) - 1 - leader) << lane_shift);
  shape.is_row = out_of_row == 0;
  if (!shape.is_row) {
    most = kFurthestLane;
    for (const u32 step : steps) {
      least = std::min(least, step);
      most = std::max(most, step);
    }
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    shape.offsets[lane] = (steps[lane] - least) & active[lane];
  }
  shape.span = most - least + shape.lane_bytes;
  if (all_steps >= 2 * reach || (all_steps << shift & (shape.lane_bytes - 1)) != 0) return false;
  if constexpr (sizeof(Register) == 8) {
    lowest = first + addressing.origin + least - kFurthestLane;
    return true;
  }
  const Address from_origin =
      (Address{static_cast<u32>(first) + addressing.bias} << shift) + least - kFurthestLane;
  lowest = from_origin + addressing.origin;
  // The steps were taken modulo 2^32, which is right only if no register has wrapped round.
  return std::max(from_origin, from_origin + (most - least)) >> shift >> 32 == 0;
}

template <class Register>
bool measure(Shape& shape, Address& lowest, const Register* registers, Addressing addressing) {
  constexpr int kFewLanes = 4;
  return std::popcount(shape.lanes) <= kFewLanes
             ? measure_few(shape, lowest, registers, addressing)
             : measure_many(shape, lowest, registers, addressing);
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
    const Addressing& addressing = sites.addressing_of(op);
    Address lowest = 0;
    return (site.wide_address ? measure(shape, lowest, warp.lanes<u64>(op.slots[0]), addressing)
                              : measure(shape, lowest, warp.lanes<u32>(op.slots[0]), addressing)) &&
           sites.bind(op, warp, lowest);
  }
};

}  // namespace gpulab::sim
