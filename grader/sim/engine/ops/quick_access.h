// What loads, stores and atomics share when they serve a whole warp at once.
#pragma once

#include <algorithm>

#include "sim/engine/ops/careful_access.h"
#include "sim/engine/ops/memory_access.h"
#include "sim/engine/ops/vector_primitives.h"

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
    if (binding->next != nullptr && fits<kUnit>(*binding->next, warp, op.slots[0])) {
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

inline void prefetch(const std::byte* data, std::size_t offset, std::size_t span) {
  const Address first = std::bit_cast<Address>(data) + offset;
  __builtin_prefetch(std::bit_cast<const void*>(first));
  __builtin_prefetch(std::bit_cast<const void*>(first + span / 2));
  __builtin_prefetch(std::bit_cast<const void*>(first + span - 1));
}

// Asks the cache for what a gang is about to touch, so that its misses overlap.
[[gnu::noinline]] inline void prefetch_lanes(const Op& op, Gang gang, const Binding& last) {
  const Address shift = std::bit_cast<Address>(last.region->data) - last.region->address +
                        gang.front().worker.program.sites[op.mode].offset;
  for (const Warp* const warp : gang) {
    const u64* const addresses = warp->lanes<u64>(op.slots[0]);
    for (const unsigned lane : EachLane{warp->active}) {
      __builtin_prefetch(std::bit_cast<const void*>(addresses[lane] + shift));
    }
  }
}

// A *streak* is a stretch of a gang that fits the site's binding and needs nothing but the screen.
// `Streak::run` serves as much as it can of that, and returns how many warps it was. `One::run`
// serves any warp.
template <class Streak, class One>
struct ServeGang {
  template <VectorUnit kUnit>
  static void run(const Op& op, Gang gang) {
    Binding* const& binding = gang.front().worker.sites.binding_of(op);
    const Site& site = gang.front().worker.program.sites[op.mode];
    for (Gang rest = gang; rest.size > 0;) {
      std::uint32_t served = 0;
      if (binding->lanes == rest.front().active) {
        served = pass_on<kUnit, Streak, const Op&, Gang, Binding&>(op, rest, *binding);
      }
      if (served == 0) {
        run_on<kUnit, One>(op, rest.front());
        served = 1;
      }
      const bool was_first = rest.size == gang.size;
      rest.warps += served;
      rest.size -= served;
      if (was_first && rest.size > 0 && !binding->lasting && binding->site == &site &&
          binding->is_far_flung()) {
        prefetch_lanes(op, rest, *binding);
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
void screen_request(const Warp& warp, const Binding& binding) {
  const Worker& worker = warp.worker;
  const Region& region = *binding.region;
  if (region.shared_tags != nullptr
          ? worker.events.screen().shared().note(region, binding.begin, binding.span, kKind,
                                                 binding.site->access)
          : region.global_screen != nullptr) {
    run_on<kUnit, ScreenRequest<kKind>>(warp, binding);
  }
}

// Calls move(warp, lowest) for each warp of a streak, and does all else that its requests need.
// `admits(warp, begin)` may still turn a screened request down.
template <VectorUnit kUnit, AccessKind kKind, class Register, class Admits, class Move>
std::uint32_t run_streak(const Op& op, Gang gang, Binding& binding, Admits admits, Move move) {
  Worker& worker = gang.front().worker;
  const Region& region = *binding.region;
  const Site& site = *binding.site;
  const bool is_global = region.space == Space::global;
  if (is_global && gang.front().traced) return 0;
  const SharedTags* const tags = region.shared_tags;
  const bool marks = tags != nullptr ? worker.events.screen().shared().needs_tags(kKind, site.access)
                                     : region.global_screen != nullptr;
  const bool marks_rows = marks && tags != nullptr && binding.suits_mark_row(*tags) &&
                          !worker.events.screen().has_any_warp_synced();

  const Fit<kUnit, Register> fit(binding, op.slots[0]);
  std::byte* const data = region.data;
  std::uint64_t* const hits = binding.hits.data();
  const int element_shift = std::countr_zero(site.element_bytes);
  std::size_t least = fit.kNone;
  std::size_t most = 0;
  std::size_t ahead = 0;
  std::uint32_t served = 0;
  for (Warp* const warp : gang) {
    const std::size_t begin = fit.begin_of(*warp);
    if (begin == fit.kNone) break;
    if constexpr (sizeof(Register) == 8) {
      // A site mostly walks through memory in equal steps, too long for the processor to notice.
      if (served == 0) ahead = 2 * (begin - std::exchange(binding.earlier_begin, begin));
      prefetch(data, begin + ahead, binding.span);
    }
    if (marks_rows) {
      SharedScreen::mark_row<kKind>(*tags, warp->active, begin,
                                    worker.events.screen().clock_of(warp->index));
    } else if (marks) {
      binding.begin = begin;
      run_on<kUnit, ScreenRequest<kKind>>(std::as_const(*warp), std::as_const(binding));
    }
    if (!admits(*warp, begin)) break;
    move(*warp, data + begin);
    ++hits[begin % Binding::kLineBytes >> element_shift];
    least = std::min(least, begin);
    most = std::max(most, begin);
    ++served;
  }
  if (tags != nullptr && served > 0) {
    worker.events.screen().shared().note(region, least, most - least + binding.span, kKind,
                                         site.access);
  }
  return served;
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
