// What loads, stores and atomics share when they serve a whole warp at once.
#pragma once

#include "sim/engine/ops/careful_access.h"
#include "sim/engine/ops/memory_access.h"
#include "sim/engine/ops/vector_primitives.h"

namespace gpulab::sim {

// Whether the binding holds for the warp's present request. If so, its `begin` is now that one's.
template <VectorUnit kUnit, class Register>
bool fits(Binding& binding, const Op& op, const Warp& warp) {
  if (binding.lanes != warp.active) return false;
  const Register* const addresses = warp.lanes<Register>(op.slots[0]);
  const Register first = addresses[binding.first_lane];
  const std::size_t begin = first + binding.origin;
  if (begin > binding.limit || (begin & binding.misalignment) != 0) return false;
  binding.begin = begin;
  if constexpr (sizeof(Register) == 8) {
    return Vectors<kUnit>::follows(addresses, first, binding.pattern->wide_steps.data(),
                                   binding.lanes);
  } else {
    return Vectors<kUnit>::follows(addresses, first, binding.pattern->steps.data(), binding.lanes);
  }
}

// Finds a binding for a request that the site's own does not fit. Then `Bound::run` serves it.
template <class Register, class Bound>
struct Rebind {
  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    Binding*& binding = warp.bindings[op.mode];
    if (binding->next != nullptr && fits<kUnit, Register>(*binding->next, op, warp)) {
      binding = binding->next;
      return run_on<kUnit, Bound>(op, warp);
    }
    warp.worker.sites.rebind_and_run(op, warp, fastest<Bound>(), Bound::run_carefully);
  }
};

template <class Register, class Bound>
struct Bind {
  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    if (fits<kUnit, Register>(*warp.bindings[op.mode], op, warp))
      return run_on<kUnit, Bound>(op, warp);
    run_on<kUnit, Rebind<Register, Bound>>(op, warp);
  }
};

// The handler `Body<Register, Element>` for the widths that the site has.
template <template <class, class> class Body>
Handler handler_for(const Site& site) {
  const auto through = [&]<class Register>(Register) {
    if (site.element_bytes == 1) return fastest<Body<Register, std::uint8_t>>();
    if (site.element_bytes == 2) return fastest<Body<Register, std::uint16_t>>();
    return site.element_bytes == 4 ? fastest<Body<Register, u32>>()
                                   : fastest<Body<Register, u64>>();
  };
  return site.wide_address ? through(u64{}) : through(u32{});
}

template <class Element>
constexpr unsigned kWordsOf = kWarpSize * sizeof(Element) / 4;

template <VectorUnit kUnit, class Element>
void fetch(Stored<Element>* out, const std::byte* lowest, const Pattern& pattern) {
  if (sizeof(Element) < 4 || pattern.window_count == 0) {
    Vectors<kUnit>::template gather<Element>(out, lowest, pattern.offsets.data());
  } else if (pattern.window_count == 1) {  // nearly always, and then the loop over them goes away
    Vectors<kUnit>::shuffle_windows(out, lowest, pattern, kWordsOf<Element>, 1);
  } else {
    Vectors<kUnit>::shuffle_windows(out, lowest, pattern, kWordsOf<Element>, pattern.window_count);
  }
}

// The lanes in which the elements at `lowest` are these values.
template <VectorUnit kUnit, class Element, class Value>
LaneMask lanes_holding(const std::byte* lowest, const Pattern& pattern, Value value_of) {
  alignas(64) std::array<Stored<Element>, kWarpSize> held;
  alignas(64) std::array<u32, kWarpSize> same;
  fetch<kUnit, Element>(held.data(), lowest, pattern);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    same[lane] = as_predicate(static_cast<Element>(held[lane] ^ value_of(lane)) == 0);
  }
  return Vectors<kUnit>::true_lanes(same.data());
}

// The lanes whose bytes are all defined. Shadows lie byte for byte beside the data.
template <VectorUnit kUnit, class Element>
LaneMask defined_lanes(const Binding& binding) {
  const Region& region = *binding.region;
  LaneMask defined = binding.lanes;
  if (region.undefined_bytes == 0) return defined;
  const auto* const lowest =
      reinterpret_cast<const std::byte*>(region.shadows.data()) + binding.begin;
  for (const std::uint32_t offset : binding.site->output_offsets) {
    defined &= lanes_holding<kUnit, Element>(lowest + offset, *binding.pattern,
                                             [](unsigned) { return ~Stored<Element>{0}; });
  }
  return defined;
}

template <class Element>
void count_request(Binding& binding) {
  ++binding.hits[binding.begin % Binding::kLineBytes / sizeof(Element)];
}

[[gnu::noinline]] inline void trace_request(const Warp& warp, const Binding& binding) {
  if (!binding.site->counted) return;
  for (const Strand strand : binding.site->strands) {
    Events::trace(warp.worker.sites.access(binding, strand, binding.begin), warp.block->watched,
                  warp.index);
  }
}

}  // namespace gpulab::sim
