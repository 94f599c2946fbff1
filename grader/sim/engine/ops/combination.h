// Makes an atomic's loop over a warp out of what it does for one lane.
#pragma once

#include <cstring>

#include "sim/engine/ops/lanewise.h"

namespace gpulab::sim {

template <class Element, u64 (*kCombine)(u64 old, u64 a, u64 b)>
bool combine_lanes(std::byte* lowest, const Shape& shape, const void* a, const void* b,
                   void* olds) {
  using Lane = Stored<Element>;
  Element changes = 0;
  const auto update = [&](unsigned lane) {
    std::byte* const at = lowest + shape.offsets[lane];
    Element old;
    std::memcpy(&old, at, sizeof old);
    const Element value =
        kCombine(old, static_cast<const Lane*>(a)[lane], static_cast<const Lane*>(b)[lane]);
    std::memcpy(at, &value, sizeof value);
    return std::pair(old, value);
  };
  if (olds == nullptr) {
    for_each_lane(shape.lanes, update);
    return true;
  }
  for (const unsigned lane : EachLane{shape.lanes}) {
    const auto [old, value] = update(lane);
    static_cast<Lane*>(olds)[lane] = old;
    changes |= value ^ old;
  }
  return changes != 0;
}

template <class Element, u64 (*kCombine)(u64 old, u64 a, u64 b)>
constexpr Combination combination{kCombine, combine_lanes<Element, kCombine>};

}  // namespace gpulab::sim
