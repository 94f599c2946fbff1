// Loads for a whole warp at once, with every check, where nothing is amiss.
#include "sim/engine/ops/quick_access.h"

namespace gpulab::sim {
namespace {

bool try_defer(const Warp& warp, const Binding& binding) {
  return binding.defers_reads &&
         warp.worker.events.try_defer_read(warp.order, *binding.region, binding.pattern->runs,
                                           binding.begin, binding.span, binding.site->strands,
                                           binding.site->remembered);
}

struct RememberLoad {
  template <VectorUnit>
  static bool run(const Warp& warp, const Binding& binding) {
    if (!binding.site->remembered) return false;
    for (const Strand strand : binding.site->strands) {
      if (!warp.worker.events.try_read(warp.order, *binding.region, binding.pattern->runs,
                                       binding.begin + strand.offset, strand.access)) {
        return false;
      }
    }
    return true;
  }
};

bool is_known_defined(const Warp& warp, const Binding& binding) {
  const Binding::DefinedRequest& last = binding.defined[warp.index];
  return binding.region->undefined_bytes == 0 ||
         (last.begin == binding.begin && last.version == binding.region->version);
}

// A site mostly walks through memory in equal steps, too long for the processor to notice.
void prefetch_ahead(Binding& binding) {
  constexpr std::size_t kRequestsAhead = 3;
  const std::size_t step = binding.begin - std::exchange(binding.earlier_begin, binding.begin);
  const Address ahead =
      std::bit_cast<Address>(binding.region->data) + binding.begin + kRequestsAhead * step;
  __builtin_prefetch(std::bit_cast<const void*>(ahead));
  __builtin_prefetch(std::bit_cast<const void*>(ahead + binding.span - 1));
}

template <class Element>
struct DeliverAll {
  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    Binding& binding = *warp.bindings[op.mode];
    count_request<Element>(binding);
    const Pattern& pattern = *binding.pattern;
    const std::byte* const lowest = binding.region->data + binding.begin;
    const Slot* output = op.detail->outputs.data();
    if (pattern.window_count == 1 && may_overwrite_all(op, warp)) {
      std::byte* const registers = warp.registers.data();
      for (const std::uint32_t offset : binding.site->output_offsets) {
        Vectors<kUnit>::shuffle_windows(registers + *output++, lowest + offset, pattern,
                                        kWordsOf<Element>, 1);
      }
      return;
    }
    for (const std::uint32_t offset : binding.site->output_offsets) {
      produce<Stored<Element>>(op, warp, *output++, [&](auto* out) {
        fetch<kUnit, Element>(out, lowest + offset, pattern);
      });
    }
  }
};

template <class Element>
struct BoundLoad {
  static void run_carefully(const Op& op, Warp& warp) {
    (op.detail->bundled.empty() ? careful_load : run_unbundled)(op, warp);
  }

  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    Binding& binding = *warp.bindings[op.mode];
    if (warp.traced && !op.detail->bundled.empty()) return run_unbundled(op, warp);
    if (!is_known_defined(warp, binding) && warp.worker.checking) {
      if (defined_lanes<kUnit, Element>(binding) != binding.lanes) return run_carefully(op, warp);
      if (binding.lasting) binding.defined[warp.index] = {binding.begin, binding.region->version};
    }
    if (binding.region->history.watched && !try_defer(warp, binding) &&
        !run_on<kUnit, RememberLoad>(std::as_const(warp), std::as_const(binding))) {
      return run_carefully(op, warp);
    }
    if (warp.traced) trace_request(warp, binding);
    run_on<kUnit, DeliverAll<Element>>(op, warp);
  }
};

// Inner loops are made of this, so it holds only the commonest case and makes only tail calls.
template <class Register, class Element>
struct QuickLoad {
  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    Binding& binding = *warp.bindings[op.mode];
    if (!fits<kUnit, Register>(binding, op, warp)) [[unlikely]] {
      return run_on<kUnit, Rebind<Register, BoundLoad<Element>>>(op, warp);
    }
    if (warp.traced || !is_known_defined(warp, binding) ||
        (binding.region->history.watched && !try_defer(warp, binding))) [[unlikely]] {
      return run_on<kUnit, BoundLoad<Element>>(op, warp);
    }
    if (sizeof(Register) == 8) prefetch_ahead(binding);
    if (!binding.is_simple || !may_overwrite_all(op, warp))
      return run_on<kUnit, DeliverAll<Element>>(op, warp);
    count_request<Element>(binding);
    Vectors<kUnit>::shuffle_windows(warp.lanes<u32>(op.detail->outputs[0]),
                                    binding.region->data + binding.begin, *binding.pattern,
                                    kWordsOf<Element>, 1);
  }
};

}  // namespace

Handler quick_load(const Site& site) { return handler_for<QuickLoad>(site); }

void run_unbundled(const Op& op, Warp& warp) {
  for (const Op& load : op.detail->bundled) run_op(load, warp);
}

}  // namespace gpulab::sim
