// What loads, stores and atomics share when they serve a whole warp at once.
#pragma once

#include <algorithm>

#include "sim/engine/ops/careful_access.h"
#include "sim/engine/ops/memory_access.h"
#include "sim/engine/ops/vector_primitives.h"

namespace gpulab::sim {

// Whether the binding holds for the warp's present request. If so, its `begin` is now that one's.
template <VectorUnit kUnit>
bool fits(Binding& binding, const Warp& warp, std::size_t slot, bool wide_address) {
  if (binding.lanes != warp.active) return false;
  const auto fits_with = [&]<class Register>(const Register* offsets) {
    const Register* const addresses = warp.lanes<Register>(slot);
    const Register lowest = addresses[binding.first_lane] - binding.first_offset;
    const std::size_t begin = lowest + binding.origin;
    if (begin > binding.limit || (begin & binding.misalignment) != 0) return false;
    binding.begin = begin;
    return Vectors<kUnit>::follows(addresses, lowest, offsets, binding.lanes);
  };
  return wide_address ? fits_with(binding.pattern->wide_offsets.data())
                      : fits_with(binding.pattern->offsets.data());
}

// Finds the shape of a request and its lowest address. False where the lanes lie too far apart, or
// are not all aligned alike.
template <class Register>
bool measure(Shape& shape, Address& lowest, const Register* __restrict addresses) {
  constexpr Register kFurthest = Register{1} << 29;
  const LaneMask lanes = shape.lanes;
  const Register first = addresses[first_lane(lanes)];
  alignas(64) std::array<u32, kWarpSize> active;
  alignas(64) std::array<u32, kWarpSize> steps;  // from `kFurthest` before the first
  u32 all_bits = 0;
  u32 least = kFurthest;
  u32 most = kFurthest;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    active[lane] = as_predicate((lanes & kLaneBits[lane]) != 0);
    const Register step = addresses[lane] - first + kFurthest;
    steps[lane] = (static_cast<u32>(step) & active[lane]) | (kFurthest & ~active[lane]);
    all_bits |= steps[lane] | (static_cast<u32>(u64{step} >> 32) & active[lane] ? ~0U : 0U);
    least = std::min(least, steps[lane]);
    most = std::max(most, steps[lane]);
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    shape.offsets[lane] = (steps[lane] - least) & active[lane];
  }
  shape.span = most - least + shape.lane_bytes;
  lowest = Address{first} + least - kFurthest;
  return all_bits < 2 * kFurthest && (all_bits & (shape.lane_bytes - 1)) == 0;
}

// Finds a binding for a request that the site's own does not fit. False if there can be none.
struct Rebind {
  template <VectorUnit kUnit>
  static bool run(const Op& op, Warp& warp) {
    SiteCache& sites = warp.worker.sites;
    const Site& site = warp.worker.program.sites[op.mode];
    Binding*& binding = sites.binding_of(op);
    if (binding->next != nullptr &&
        fits<kUnit>(*binding->next, warp, op.slots[0], site.wide_address)) {
      binding = binding->next;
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

// Binds each warp's request for `Server::serve`, which returns false to leave it to
// `Server::serve_otherwise`.
template <class Server>
struct ServeGang {
  template <VectorUnit kUnit>
  static void run(const Op& op, Gang gang) {
    Worker& worker = gang.front()->worker;
    Binding*& binding = worker.sites.binding_of(op);
    const Site& site = worker.program.sites[op.mode];
    const Server server(op, site, worker);
    const std::size_t slot = op.slots[0];
    const bool wide_address = site.wide_address;
    for (Warp* const member : gang) {
      Warp& warp = *member;
      const bool is_bound =
          fits<kUnit>(*binding, warp, slot, wide_address) || run_on<kUnit, Rebind>(op, warp);
      if (!is_bound || !server.template serve<kUnit>(warp, *binding)) [[unlikely]] {
        server.serve_otherwise(warp);
      }
    }
  }
};

// Calls make(Element{}) with the unsigned integer of the site's width.
template <class Make>
auto by_element(const Site& site, Make make) {
  if (site.element_bytes == 1) return make(std::uint8_t{});
  if (site.element_bytes == 2) return make(std::uint16_t{});
  return site.element_bytes == 4 ? make(u32{}) : make(u64{});
}

template <AccessKind kKind>
struct ScreenRequest {
  template <VectorUnit>
  static void run(const Warp& warp, const Binding& binding) {
    for (const Strand strand : binding.site->strands) {
      warp.worker.events.screen().check<kKind>(*binding.region, *binding.pattern,
                                               binding.begin + strand.offset, warp.index);
    }
  }
};

// It must come before the bytes or their shadows are touched, since another worker may own them.
template <VectorUnit kUnit, AccessKind kKind>
void screen_request(Worker& worker, const Warp& warp, const Binding& binding) {
  const Region& region = *binding.region;
  if (region.shared_tags != nullptr
          ? worker.events.screen().shared().note(region, binding.begin, binding.span, kKind,
                                                 binding.site->access)
          : region.global_screen != nullptr) {
    run_on<kUnit, ScreenRequest<kKind>>(warp, binding);
  }
}

// Calls visit(fetch), where fetch(out, lowest) loads an element for each active lane, and anything
// for the others.
template <VectorUnit kUnit, class Element, class Visit>
void with_fetch(const Pattern& pattern, Visit visit) {
  using Lane = Stored<Element>;
  const auto by_octets = [&](auto fill) {
    visit([fill, offsets = pattern.octet_offsets](Lane* __restrict out, const std::byte* lowest) {
      for (unsigned i = 0; i < offsets.size(); ++i) fill(out + i * kOctet, lowest + offsets[i]);
    });
  };
  using Octet [[gnu::vector_size(kOctet * sizeof(Lane)), gnu::may_alias]] = Lane;
  if (pattern.layout == Pattern::Layout::rows) {
    by_octets([](Lane* out, const std::byte* from) {
      Element elements [[gnu::vector_size(kOctet * sizeof(Element))]];
      std::memcpy(&elements, from, sizeof elements);
      *reinterpret_cast<Octet*>(out) = __builtin_convertvector(elements, Octet);
    });
  } else if (pattern.layout == Pattern::Layout::splats) {
    by_octets([](Lane* out, const std::byte* from) {
      Element element;
      std::memcpy(&element, from, sizeof element);
      GPULAB_KEEP_LOOP
      for (unsigned lane = 0; lane < kOctet; ++lane) out[lane] = element;
    });
  } else if (sizeof(Element) >= 4 && pattern.layout == Pattern::Layout::windows) {
    constexpr unsigned kWords = kWarpSize * sizeof(Element) / 4;
    visit([&](Lane* out, const std::byte* lowest) {
      if (pattern.window_count == 1) {  // nearly always, and then the loop over them goes away
        return Vectors<kUnit>::shuffle_windows(out, lowest, pattern, kWords, 1);
      }
      Vectors<kUnit>::shuffle_windows(out, lowest, pattern, kWords, pattern.window_count);
    });
  } else {
    visit([&](Lane* out, const std::byte* lowest) {
      Vectors<kUnit>::template gather<Element>(out, lowest, pattern.offsets.data());
    });
  }
}

// Whether all the bytes of the request are defined. Shadows lie byte for byte beside the data.
template <class Element>
struct IsDefined {
  template <VectorUnit kUnit>
  static bool run(const Binding& binding) {
    const auto* const lowest =
        reinterpret_cast<const std::byte*>(binding.region->shadows) + binding.begin;
    alignas(64) std::array<Stored<Element>, kWarpSize> shadows;
    alignas(64) std::array<u32, kWarpSize> undefined{};
    with_fetch<kUnit, Element>(*binding.pattern, [&](auto fetch) {
      for (const std::uint32_t offset : binding.site->output_offsets) {
        fetch(shadows.data(), lowest + offset);
        for (unsigned lane = 0; lane < kWarpSize; ++lane) {
          undefined[lane] |= as_predicate(static_cast<Element>(~shadows[lane]) != 0);
        }
      }
    });
    return (Vectors<kUnit>::true_lanes(undefined.data()) & binding.pattern->lanes) == 0;
  }
};

[[gnu::noinline]] inline void trace_request(const Warp& warp, const Binding& binding) {
  if (!binding.site->counted || binding.region->space != Space::global) return;
  for (const Strand strand : binding.site->strands) {
    Events::trace(warp.worker.sites.access(binding, strand, binding.begin + strand.offset),
                  warp.block->watched, warp.index);
  }
}

inline void count_request(const Warp& warp, Binding& binding, unsigned element_bytes) {
  if (binding.lasting) {
    ++binding.hits[binding.begin % Binding::kLineBytes / element_bytes];
  } else {
    warp.worker.sites.tally_now(binding);
  }
  if (warp.traced) trace_request(warp, binding);
}

}  // namespace gpulab::sim
