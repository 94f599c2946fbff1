// Loads for a whole warp at once, with every check, where nothing is amiss.
#include "sim/engine/ops/quick_access.h"

namespace gpulab::sim {
namespace {

struct RememberLoad {
  template <VectorUnit>
  static bool run(const Warp& warp, const Binding& binding) {
    const Site& site = *binding.site;
    const Events& events = warp.worker.events;
    const Runs& runs = binding.pattern->runs;
    const bool remembered = warp.worker.remembers(site);
    if (binding.lasting && binding.region->space == Space::shared &&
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

// For when other lanes' registers must be kept, or few lanes are active.
template <class Element>
struct DeliverToActive {
  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp, const Binding& binding) {
    constexpr int kFewLanes = 12;
    const Pattern& pattern = *binding.pattern;
    const std::byte* const lowest = binding.region->data + binding.begin;
    const Slot* output = op.detail->outputs.data();
    if (pattern.layout == Pattern::Layout::scattered || std::popcount(pattern.lanes) <= kFewLanes) {
      for (const std::uint32_t offset : binding.site->output_offsets) {
        Stored<Element>* const out = warp.lanes<Stored<Element>>(*output++);
        for (const unsigned lane : EachLane{pattern.lanes}) {
          Element element;
          std::memcpy(&element, lowest + offset + pattern.offsets[lane], sizeof element);
          out[lane] = element;
        }
      }
      return;
    }
    with_fetch<kUnit, Element>(pattern, [&](auto fetch) {
      for (const std::uint32_t offset : binding.site->output_offsets) {
        produce<Stored<Element>>(op, warp, *output++,
                                 [&](auto* out) { fetch(out, lowest + offset); });
      }
    });
  }
};

template <class Element>
class LoadServer {
 public:
  LoadServer(const Op& op, const Site& site, Worker& worker)
      : op_(op), worker_(worker), outputs_(op.detail->outputs), offsets_(site.output_offsets) {}

  template <VectorUnit kUnit>
  bool serve(Warp& warp, Binding& binding) const {
    const Region& region = *binding.region;
    // The trace must have a bundle's loads in their own order.
    if (warp.traced && region.space == Space::global && !op_.detail->bundled.empty()) return false;
    screen_request<kUnit, AccessKind::load>(worker_, warp, binding);
    if (region.undefined_bytes != 0 && !is_defined<kUnit>(warp, binding)) return false;
    if (region.history.watched &&
        !run_on<kUnit, RememberLoad>(std::as_const(warp), std::as_const(binding))) {
      return false;
    }
    if (binding.lasting ? may_overwrite_all(op_.free_lanes, warp) : warp.active == kAllLanes) {
      deliver<kUnit>(warp, binding);
    } else {
      run_on<kUnit, DeliverToActive<Element>>(op_, warp, std::as_const(binding));
    }
    count_request(warp, binding, sizeof(Element));
    return true;
  }

  void serve_otherwise(Warp& warp) const {
    if (!op_.detail->bundled.empty()) return run_unbundled(op_, warp);
    frame_load(worker_.program.sites[op_.mode])(op_, warp);
  }

 private:
  template <VectorUnit kUnit>
  bool is_defined(const Warp& warp, Binding& binding) const {
    Binding::DefinedRequest& last = binding.defined[warp.index];
    const std::uint64_t version = binding.region->version;
    if ((last.begin == binding.begin && last.version == version) || !worker_.checking) return true;
    if (!run_on<kUnit, IsDefined<Element>>(std::as_const(binding))) return false;
    if (binding.lasting) last = {binding.begin, version};
    return true;
  }

  template <VectorUnit kUnit>
  void deliver(const Warp& warp, const Binding& binding) const {
    const std::byte* const lowest = binding.region->data + binding.begin;
    std::byte* const registers = warp.registers.data();
    with_fetch<kUnit, Element>(*binding.pattern, [&](auto fetch) {
      for (std::size_t i = 0; i < outputs_.size(); ++i) {
        fetch(reinterpret_cast<Stored<Element>*>(registers + outputs_[i]), lowest + offsets_[i]);
      }
    });
  }

  const Op& op_;
  Worker& worker_;
  std::span<const Slot> outputs_;
  std::span<const std::uint32_t> offsets_;
};

}  // namespace

GangHandler quick_load(const Site& site) {
  return by_element(
      site, []<class Element>(Element) { return fastest<ServeGang<LoadServer<Element>>, Gang>(); });
}

void run_unbundled(const Op& op, Warp& warp) {
  for (const Op& load : op.detail->bundled) run_op(load, warp);
}

}  // namespace gpulab::sim
