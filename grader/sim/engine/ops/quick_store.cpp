// Stores for a whole warp at once, with every check, where nothing is amiss.
#include <cstring>

#include "sim/engine/ops/quick_access.h"

namespace gpulab::sim {
namespace {

struct RememberStore {
  template <VectorUnit>
  static bool run(const Warp& warp, const Binding& binding) {
    return warp.worker.events.try_write(warp.order, *binding.region, binding.pattern->runs,
                                        binding.begin, binding.span, binding.site->access,
                                        binding.lasting);
  }
};

// `values` has the lanes' bytes, one lane after another.
struct Scatter {
  template <VectorUnit>
  static void run(const Binding& binding, const std::byte* values) {
    Region& region = *binding.region;
    std::byte* const data = region.data;
    const bool has_undefined = region.undefined_bytes != 0;
    for_each_piece(binding.pattern->runs, binding.begin, [&](auto piece) {
      std::memcpy(data + piece.offset, values + piece.position, piece.kBytes);
      if (has_undefined) region.set_shadows(piece, kDefined);
      return true;
    });
  }
};

template <class Element>
struct BoundStore {
  static constexpr Handler run_carefully = careful_store;

  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    Binding& binding = *warp.bindings[op.mode];
    if (binding.region->history.watched &&
        !run_on<kUnit, RememberStore>(std::as_const(warp), std::as_const(binding))) {
      return careful_store(op, warp);
    }
    const unsigned elements = binding.site->elements;
    alignas(64) std::array<Element, std::size_t{4} * kWarpSize> interleaved;
    const std::byte* values = warp.lanes<std::byte>(op.slots[1]);
    if (elements > 1 || sizeof(Element) < 4) {
      if (elements == 1) interleave<1>(op, warp, interleaved.data());
      if (elements == 2) interleave<2>(op, warp, interleaved.data());
      if (elements == 4) interleave<4>(op, warp, interleaved.data());
      values = reinterpret_cast<const std::byte*>(interleaved.data());
    }
    run_on<kUnit, Scatter>(std::as_const(binding), values);
    count_request<Element>(binding);
    if (warp.traced) trace_request(warp, binding);
    warp.note_store(op);
  }

  template <unsigned kElements>
  static void interleave(const Op& op, const Warp& warp, Element* __restrict out) {
    std::array<const Stored<Element>*, kElements> parts;
    for (unsigned i = 0; i < kElements; ++i)
      parts[i] = warp.lanes<Stored<Element>>(op.slots[1 + i]);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      for (unsigned i = 0; i < kElements; ++i) out[lane * kElements + i] = parts[i][lane];
    }
  }
};

template <class Register, class Element>
using QuickStore = Bind<Register, BoundStore<Element>>;

}  // namespace

Handler quick_store(const Site& site) { return handler_for<QuickStore>(site); }

}  // namespace gpulab::sim
