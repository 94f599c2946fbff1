// Loads for a whole warp at once, with every check, where nothing is amiss.
#include "sim/engine/ops/streak.h"

namespace gpulab::sim {
namespace {

struct RememberLoad {
  template <VectorUnit>
  static bool run(const Warp& warp, const Binding& binding) {
    const Site& site = *binding.site;
    const Events& events = warp.worker.events;
    const Runs& runs = binding.pattern->runs;
    const bool remembered = warp.worker.remembers(site);
    if (binding.lasting && binding.region->is_of_one_block() &&
        events.try_defer_read(warp.order, *binding.region, runs, binding.begin, binding.span,
                              site.strands, remembered)) {
      return true;
    }
    return remembered && std::ranges::all_of(site.strands, [&](Strand strand) {
             return events.try_read(warp.order, *binding.region, runs,
                                    binding.begin + strand.offset, strand.access);
           });
  }
};

template <VectorUnit kUnit, class Element>
bool is_defined(const Warp& warp, Binding& binding, std::size_t begin) {
  Binding::PassedRequest& last = binding.defined[warp.index];
  const std::uint64_t version = binding.region->version;
  if ((last.begin == begin && last.version == version) || !warp.worker.checking) return true;
  binding.begin = begin;
  if (!run_on<kUnit, IsDefined<Element>>(std::as_const(binding))) return false;
  if (binding.lasting) last = {begin, version};
  return true;
}

// What is left to check of a screened request, or of one that has a history.
template <class Element>
struct AdmitLoad {
  template <VectorUnit kUnit>
  static bool run(const Warp& warp, Binding& binding, std::size_t begin) {
    const Region& region = *binding.region;
    if (region.undefined_bytes != 0 && !is_defined<kUnit, Element>(warp, binding, begin)) {
      return false;
    }
    binding.begin = begin;
    return !region.history.watched || run_on<kUnit, RememberLoad>(warp, std::as_const(binding));
  }
};

// For `float4` and the like, where each lane has an address of its own.
struct LoadQuads {
  static bool suits(const Binding& binding) {
    return binding.site->elements == 4 && binding.pattern->layout != Pattern::Layout::splats;
  }

  template <VectorUnit kUnit>
  static void run(const Op& op, const Streak& streak, const Binding& binding) {
    const std::size_t* begin = streak.begins.data();
    for (const Warp& warp : streak.gang) {
      const std::byte* const lowest = binding.region->data + *begin++;
      const Slot* slots = op.detail->outputs.data();
      for (const Strand strand : binding.site->strands) {
        std::array<u32*, 4> outs;
        for (u32*& out : outs) out = warp.lanes<u32>(*slots++);
        for (unsigned first = 0; first < kWarpSize; first += kOctet) {
          const u32* const offsets = &binding.pattern->offsets[first];
          Vectors<kUnit>::transpose_quads(
              {outs[0] + first, outs[1] + first, outs[2] + first, outs[3] + first},
              [&](std::size_t lane) { return lowest + strand.offset + offsets[lane]; });
        }
      }
    }
  }
};

template <class Element>
struct LoadStreak {
  template <VectorUnit kUnit>
  static void run(const Op& op, Streak& streak, Binding& binding) {
    if (binding.region->undefined_bytes != 0 || binding.region->history.watched) {
      std::uint32_t count = 0;
      while (count < streak.gang.size &&
             pass_on<kUnit, AdmitLoad<Element>, const Warp&, Binding&>(
                 streak.gang.warps[count], binding, streak.begins[count])) {
        ++count;
      }
      streak.gang.size = count;
    }
    const Gang gang = streak.gang;
    const bool whole = gang.is_whole() || op.free_lanes != 0;
    if (sizeof(Element) == kWordBytes && whole && LoadQuads::suits(binding)) {
      return run_on<kUnit, LoadQuads>(op, std::as_const(streak), std::as_const(binding));
    }
    const Slot* output = op.detail->outputs.data();
    with_fetch<kUnit, Element>(binding, [&](auto fetch) {
      for (const std::uint32_t offset : binding.site->output_offsets) {
        const std::byte* const data = binding.region->data + offset;
        const std::size_t slot = *output++;
        auto rows = gang.rows<Stored<Element>>(whole ? slot : kSpareSlot);
        for (const std::size_t begin : streak.all_begins()) fetch(rows.next(), data + begin);
        if (!whole) pass_on<kUnit, KeepActive<Stored<Element>>>(gang, slot);
      }
    });
  }
};

template <class Element>
struct LoadOne {
  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    if (run_on<kUnit, Rebind>(op, warp) &&
        serve<kUnit>(op, warp, *warp.worker.sites.binding_of(op)))
      return;
    if (!op.detail->bundled.empty()) return run_unbundled(op, warp);
    frame_load()(op, warp);
  }

  template <VectorUnit kUnit>
  static bool serve(const Op& op, Warp& warp, Binding& binding) {
    const Region& region = *binding.region;
    // The trace must have a bundle's loads in their own order.
    if (warp.traced && region.space == Space::global && !op.detail->bundled.empty()) return false;
    screen_request<kUnit, AccessKind::load>(warp, binding);
    if ((region.undefined_bytes != 0 || region.history.watched) &&
        !pass_on<kUnit, AdmitLoad<Element>, const Warp&, Binding&>(warp, binding, binding.begin)) {
      return false;
    }
    const Shape& shape = *binding.pattern;
    const std::byte* const lowest = region.data + binding.begin;
    const Slot* output = op.detail->outputs.data();
    for (const std::uint32_t offset : binding.site->output_offsets) {
      Stored<Element>* const out = warp.lanes<Stored<Element>>(*output++);
      if (shape.lanes == kAllLanes) {
        Vectors<kUnit>::template gather<Element>(out, lowest + offset, shape.offsets.data());
        continue;
      }
      for (const unsigned lane : EachLane{shape.lanes}) {
        out[lane] = read_unaligned<Element>(lowest + offset + shape.offsets[lane]);
      }
    }
    count_request(warp, binding, sizeof(Element));
    return true;
  }
};

}  // namespace

GangHandler quick_load(const Site& site) {
  return by_element(site, []<class Element>(Element) {
    return fastest<
        ServeGang<AccessKind::load, LoadStreak<Element>, LoadOne<Element>, ScatteredLoad<Element>>,
        Gang>();
  });
}

void run_unbundled(const Op& op, Warp& warp) {
  for (const Op& member : op.detail->bundled) run_op(member, warp);
}

}  // namespace gpulab::sim
