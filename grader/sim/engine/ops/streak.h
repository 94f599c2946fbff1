// Serves a gang's requests together, as far as they have one shape.
//
// A *streak* is a stretch of a gang that fits the site's binding. It is taken in passes, each a
// tight loop over its warps: find where they lie, screen them, move the data, count them.
#pragma once

#include <span>

#include "sim/engine/ops/quick_access.h"
#include "sim/engine/ops/scattered_load.h"
#include "sim/engine/ops/shared_rows.h"

namespace gpulab::sim {

struct Streak {
  std::span<const std::size_t> all_begins() const { return {begins.data(), gang.size}; }

  Gang gang;                                  // may be empty
  std::array<std::size_t, kWarpSize> begins;  // of each warp's request, in the region
  std::size_t differences = 0;                // the bits in which those differ
};

inline bool is_beyond_cache(const Region& region) { return region.size > std::size_t{256} << 10; }

inline void prefetch(const std::byte* data, std::size_t offset, std::size_t span) {
  const Address first = std::bit_cast<Address>(data) + offset;
  __builtin_prefetch(std::bit_cast<const void*>(first));
  __builtin_prefetch(std::bit_cast<const void*>(first + span / 2));
  __builtin_prefetch(std::bit_cast<const void*>(first + span - 1));
}

// Asks the cache for what a gang is about to touch, so that its misses overlap.
[[gnu::noinline]] inline void prefetch_lanes(const Op& op, Gang gang) {
  const Worker& worker = gang.front().worker;
  const Region* const last = worker.sites.last_region_of(op);
  const Site& site = worker.program.sites[op.mode];
  if (last == nullptr || !is_beyond_cache(*last)) return;
  Addressing addressing = worker.sites.addressing_of(op);
  addressing.origin += std::bit_cast<Address>(last->data) - last->address;
  const auto for_each_lane_of = [&](auto address_of) {
    for (const Warp& warp : gang) {
      for (const unsigned lane : EachLane{warp.active}) {
        __builtin_prefetch(std::bit_cast<const void*>(address_of(warp, lane)));
      }
    }
  };
  const Slot slot = op.slots[0];
  if (site.wide_address) {
    for_each_lane_of([=](const Warp& warp, unsigned lane) {
      return warp.lanes<u64>(slot)[lane] + addressing.origin;
    });
  } else {
    for_each_lane_of([=](const Warp& warp, unsigned lane) {
      return addressing.address_of(warp.lanes<u32>(slot)[lane]);
    });
  }
}

// Cuts the streak's gang down to the warps that have a begin_of(warp).
template <class BeginOf>
void find_streak(Streak& streak, BeginOf begin_of) {
  std::size_t* next = streak.begins.data();
  std::size_t any_bits = 0;
  std::size_t all_bits = ~std::size_t{0};
  for (const Warp& warp : streak.gang) {
    const std::size_t begin = begin_of(warp);
    if (begin == Binding::kNowhere) [[unlikely]] {
      break;
    }
    *next++ = begin;
    any_bits |= begin;
    all_bits &= begin;
  }
  streak.gang.size = next - streak.begins.data();
  streak.differences = any_bits ^ all_bits;
}

template <VectorUnit kUnit>
void find_streak(Streak& streak, const Op& op, Binding& binding) {
  const Gang gang = streak.gang;
  std::size_t* const fixed = binding.fixed_begins.data();
  if (binding.site->has_fixed_address && fixed[gang.front().index] != Binding::kNowhere) {
    return find_streak(streak, [fixed, lanes = binding.lanes](const Warp& warp) {
      return warp.active == lanes ? fixed[warp.index] : Binding::kNowhere;
    });
  }
  const auto by_fit = [&](const auto fit) {
    find_streak(streak, [&](const Warp& warp) { return fit.begin_of(warp); });
  };
  binding.site->wide_address ? by_fit(Fit<kUnit, u64>(binding, op.slots[0]))
                             : by_fit(Fit<kUnit, u32>(binding, op.slots[0]));
  if (binding.site->has_fixed_address) {
    std::ranges::copy(streak.all_begins(), fixed + gang.front().index);
  }
  if (streak.gang.size == 0 || !is_beyond_cache(*binding.region)) return;
  // A site mostly walks through memory in equal steps, too long for the processor to notice.
  const std::size_t first = streak.begins[0];
  const std::size_t step = first - std::exchange(binding.earlier_begin, first);
  if (step == 0) return;
  for (const std::size_t begin : streak.all_begins()) {
    prefetch(binding.region->data, begin + 2 * step, binding.span);
  }
}

template <AccessKind kKind>
SharedScreen::Reach reach_of(const Streak& streak, const Binding& binding) {
  const std::size_t span = binding.span;
  const std::size_t* const begins = streak.begins.data();
  const std::size_t count = streak.gang.size;
  if (kKind == AccessKind::store && binding.pattern->is_rising) {
    std::size_t rising = 1;
    while (rising < count && begins[rising] >= begins[rising - 1] + span) ++rising;
    if (rising == count) return {begins[0], begins[count - 1] + span, true};
  }
  std::size_t least = begins[0];
  std::size_t most = least;
  GPULAB_KEEP_LOOP
  for (std::size_t i = 1; i < count; ++i) {
    least = std::min(least, begins[i]);
    most = std::max(most, begins[i]);
  }
  return {least, most + span, false};
}

template <AccessKind kKind>
struct ScreenStreak {
  template <VectorUnit kUnit>
  static void run(const Streak& streak, Binding& binding) {
    Screen& screen = streak.gang.front().worker.events.screen();
    const Region& region = *binding.region;
    const Site& site = *binding.site;
    const std::size_t* begin = streak.begins.data();
    if (const SharedTags* const tags = region.shared_tags) {
      if (!screen.shared().note(region, reach_of<kKind>(streak, binding), kKind, site.access))
        return;
      if (site.strands.size() == 1 && SharedScreen::suits_mark_row(*tags, *binding.pattern) &&
          !screen.has_any_warp_synced()) {
        const unsigned first_warp = streak.gang.front().index;
        return screen.mark_rows<kKind>(*tags, binding.lanes, streak.gang.size, [&](unsigned i) {
          return std::pair(first_warp + i, begin[i]);
        });
      }
    } else if (kKind == AccessKind::store &&
               region.global_screen->try_claim_outputs(*binding.pattern, binding.stencil,
                                                       streak.all_begins())) {
      return;
    }
    // A sum that is kept in memory makes the same request again and again.
    const bool may_repeat = region.global_screen != nullptr && region.global_screen->has_tags();
    for (const Warp& warp : streak.gang) {
      binding.begin = *begin++;
      const Binding::PassedRequest now{binding.begin, screen.moment_of(warp.index)};
      if (may_repeat && std::exchange(binding.screened[warp.index], now) == now) continue;
      run_on<kUnit, ScreenRequest<kKind>>(warp, std::as_const(binding));
    }
  }
};

// `Mover::run` moves a streak's data, and may cut it short. `One::run` serves any one warp.
// `Scattered::run`, if there is one, serves warps whose addresses come from data.
template <AccessKind kKind, class Mover, class One, class Scattered = void>
struct ServeGang {
  template <VectorUnit kUnit>
  static void run(const Op& op, Gang gang) {
    Binding* const& binding = gang.front().worker.sites.binding_of(op);
    if (gang.front().worker.sites.is_irregular(op)) {
      if constexpr (!std::is_void_v<Scattered>) {
        if (suits_scattered_load(op, gang.front())) {
          gang.skip(pass_on<kUnit, Scattered, const Op&>(op, gang));
        }
      }
      if (gang.size > 1) prefetch_lanes(op, gang);
    }
    while (gang.size > 0) {
      std::uint32_t served =
          binding->lanes == gang.front().active && !std::has_single_bit(binding->lanes)
              ? serve_streak<kUnit>(op, gang, *binding)
              : 0;
      if (served == 0 && gang.front().active != kAllLanes &&
          suits_shared_rows(op, gang.front().worker)) {
        served = pass_on<kUnit, SharedRows<kKind>, const Op&>(op, gang);
      }
      if (served == 0) {
        run_on<kUnit, One>(op, gang.front());
        served = 1;
      }
      gang.skip(served);
    }
  }

  template <VectorUnit kUnit>
  static std::uint32_t serve_streak(const Op& op, Gang gang, Binding& binding) {
    const Region& region = *binding.region;
    if (gang.front().traced && region.space == Space::global) return 0;
    Streak streak;
    streak.gang = gang;
    if (binding.lanes == kAllLanes) streak.gang.splits = 0;
    find_streak<kUnit>(streak, op, binding);
    if (streak.gang.size == 0) return 0;
    if (needs_screening(binding))
      run_on<kUnit, ScreenStreak<kKind>>(std::as_const(streak), binding);
    Mover::template run<kUnit>(op, streak, binding);
    std::uint64_t* const hits = binding.hits.data();
    const int element_shift = std::countr_zero(binding.site->element_bytes);
    const auto hits_at = [&](std::size_t begin) -> std::uint64_t& {
      return hits[begin % Binding::kLineBytes >> element_shift];
    };
    if (streak.differences % Binding::kLineBytes == 0) {
      hits_at(streak.begins[0]) += streak.gang.size;
    } else {
      for (const std::size_t begin : streak.all_begins()) ++hits_at(begin);
    }
    return streak.gang.size;
  }
};

}  // namespace gpulab::sim
