// What loads, stores and atomics share when they serve a whole warp at once.
#pragma once

#include <algorithm>

#include "sim/engine/ops/careful_access.h"
#include "sim/engine/ops/memory_access.h"
#include "sim/engine/ops/rebind.h"

namespace gpulab::sim {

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

// In global memory even an overwritten load must stake its claim, or workers could race.
inline bool needs_screening(const Binding& binding) {
  const Region& region = *binding.region;
  return region.shared_tags != nullptr ? !binding.site->is_overwritten
                                       : region.global_screen != nullptr;
}

// It must come before the bytes or their shadows are touched, since another worker may own them.
template <VectorUnit kUnit, AccessKind kKind>
void screen_request(const Warp& warp, const Binding& binding) {
  const Region& region = *binding.region;
  if (!needs_screening(binding)) return;
  if (region.shared_tags == nullptr || warp.worker.events.screen().shared().note(
                                           region,
                                           {binding.begin, binding.begin + binding.span,
                                            binding.pattern->is_row || binding.pattern->is_rising},
                                           kKind, binding.site->access)) {
    run_on<kUnit, ScreenRequest<kKind>>(warp, binding);
  }
}

inline bool must_queue(const Region& region, const Worker& worker) {
  return region.global_screen != nullptr && region.global_screen->is_queued() &&
         worker.isolation->hand_in_atomics;
}

[[gnu::noinline]] inline void queue_writes(const Op& op, const Warp& warp, const Binding& binding,
                                           std::byte* lowest, QueuedAtomic::Combine combine) {
  Isolation& isolation = *warp.worker.isolation;
  const unsigned bytes = binding.site->element_bytes;
  for (const unsigned lane : EachLane{binding.pattern->lanes}) {
    isolation.batch.atomics.emplace_back(lowest + binding.pattern->offsets[lane],
                                         warp.value(op.slots[1], lane, bytes == 8), combine, bytes);
  }
  if (isolation.batch.atomics.size() >= AtomicBatch::kMostHeld) isolation.hand_in_atomics();
}

// Calls visit(fetch), where fetch(out, lowest) loads an element for each active lane, and anything
// for the others.
template <VectorUnit kUnit, class Element, class Visit>
void with_fetch(const Binding& binding, Visit visit) {
  const Pattern& pattern = *binding.pattern;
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
      const Element element = read_unaligned<Element>(from);
      GPULAB_KEEP_LOOP
      for (unsigned lane = 0; lane < kOctet; ++lane) out[lane] = element;
    });
  } else if (sizeof(Element) == 4 && pattern.layout == Pattern::Layout::short_rows) {
    visit([&](Lane* __restrict out, const std::byte* lowest) {
      for (unsigned lane = 0; lane < kWarpSize; lane += 4) {
        std::memcpy(out + lane, lowest + pattern.offsets[lane], Pattern::kQuadBytes);
      }
    });
  } else if (sizeof(Element) < 4 && pattern.layout == Pattern::Layout::quads &&
             binding.region->global_screen == nullptr) {  // it reads between the lanes' bytes too
    visit([&](Lane* out, const std::byte* lowest) {
      Vectors<kUnit>::shuffle_quads(reinterpret_cast<u32*>(out), lowest, pattern);
    });
  } else if (kUnit == VectorUnit::avx2 && sizeof(Element) == 4 &&
             pattern.layout == Pattern::Layout::windows && pattern.window_count == 1) {
    const typename Vectors<kUnit>::OneWindow window(pattern);
    visit([&](Lane* out, const std::byte* lowest) { window(out, lowest); });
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
    alignas(64) std::array<Stored<Element>, kWarpSize> shadows{};
    alignas(64) std::array<u32, kWarpSize> undefined{};
    with_fetch<kUnit, Element>(binding, [&](auto fetch) {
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
    warp.worker.sites.tally(binding, binding.begin, 1);
  }
  if (warp.traced) trace_request(warp, binding);
}

}  // namespace gpulab::sim
