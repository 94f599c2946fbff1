// Loads and stores for a whole warp at once, with every check, where nothing is amiss.
#include <cstring>

#include "sim/checks/history.h"
#include "sim/exec/ops/careful_access.h"
#include "sim/exec/ops/memory_access.h"
#include "sim/exec/ops/vector_primitives.h"

namespace gpulab::sim {
namespace {

// Finds the request's lowest offset in the binding's region. False if the binding does not fit.
template <VectorUnit kUnit, class Register>
bool fits(const Binding& binding, const Op& op, const Warp& warp, std::size_t& begin) {
  if (binding.lanes != warp.active) return false;
  const Register* const addresses = warp.lanes<Register>(op.slots[0]);
  const Register first = addresses[binding.first_lane];
  begin = first + binding.origin;
  if (begin > binding.limit || (begin & binding.misalignment) != 0) return false;
  if constexpr (sizeof(Register) == 8) {
    return Vectors<kUnit>::follows(addresses, first, binding.pattern->wide_steps.data(),
                                   binding.lanes);
  } else {
    return Vectors<kUnit>::follows(addresses, first, binding.pattern->steps.data(), binding.lanes);
  }
}

// Binds the site afresh and runs the op again, or runs it lane by lane.
[[gnu::noinline]] void rebind(const Op& op, Warp& warp, Handler quick, Handler careful) {
  (warp.machine.sites.bind(op, warp) ? quick : careful)(op, warp);
}

[[gnu::noinline]] void trace_request(const Op& op, Warp& warp, std::size_t begin) {
  if (warp.machine.program.sites[op.mode].counted)
    trace(warp, warp.machine.sites.access(op.mode, begin));
}

template <VectorUnit kUnit, class Element>
void fetch(Stored<Element>* out, const std::byte* lowest, const Pattern& pattern) {
  if (sizeof(Element) >= 4 && pattern.windowed) {
    return Vectors<kUnit>::shuffle_windows(out, lowest, pattern, kWarpSize * sizeof(Element) / 4);
  }
  Vectors<kUnit>::template gather<Element>(out, lowest, pattern.offsets.data());
}

// Marks lie byte for byte beside the data, so the same fetch reads them.
template <VectorUnit kUnit, class Element>
bool all_sound(const Binding& binding, std::size_t begin) {
  alignas(64) std::array<Stored<Element>, kWarpSize> marks;
  const auto* const lowest =
      reinterpret_cast<const std::byte*>(binding.region->marks.data()) + begin;
  auto all = static_cast<Stored<Element>>(static_cast<Element>(-1));
  for (std::size_t i = 0; i < binding.elements; ++i) {
    fetch<kUnit, Element>(marks.data(), lowest + i * sizeof(Element), *binding.pattern);
    for (const auto mark : marks) all &= mark;
  }
  return all == static_cast<Element>(-1);
}

bool defer_read(const Op& op, const Warp& warp, const Binding& binding, std::size_t begin) {
  History& history = binding.region->history;
  const std::uint64_t parts = history.parts(begin, begin + binding.pattern->span);
  if ((parts & history.parts_written) != 0 || history.deferred_count == History::kMostDeferred)
    return false;
  if (binding.remembered) {
    history.parts_deferred |= parts;
    history.deferred[history.deferred_count++] = {&binding.pattern->runs, begin, warp.stamp(op, 0)};
  }
  return true;
}

// Calls visit(words, run, horizon) for each run of the request, until it returns false.
template <class Visit>
bool for_each_run(const Op& op, const Warp& warp, const Binding& binding, std::size_t begin,
                  Visit visit) {
  const Runs& runs = binding.pattern->runs;
  if (runs.lane_bytes < history::kWord) return false;
  const Horizon horizon =
      warp.machine.ordering.horizon(warp.order, binding.region->space == ptx::Space::shared);
  const Stamp stamp = warp.stamp(op, 0);
  for (const Runs::Run& run : runs) {
    if (!visit(history::Words(runs, run, begin, stamp), run, horizon)) return false;
  }
  return true;
}

template <class Register, class Element>
struct QuickLoad {
  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    Binding& binding = warp.bindings[op.mode];
    std::size_t begin = 0;
    if (!fits<kUnit, Register>(binding, op, warp, begin)) [[unlikely]] {
      return rebind(op, warp, fastest<QuickLoad>(), careful_load);
    }
    Region& region = *binding.region;
    if (region.unsound_bytes != 0 && warp.machine.checking &&
        !all_sound<kUnit, Element>(binding, begin)) {
      return careful_load(op, warp);
    }
    if (region.history.watched && !is_ordered(op, warp, binding, begin)) [[unlikely]] {
      return careful_load(op, warp);
    }

    ++binding.hits[begin % Binding::kLineBytes / sizeof(Element)];
    if (warp.traced) [[unlikely]] {
      trace_request(op, warp, begin);
    }
    const std::byte* lowest = region.data + begin;
    const Pattern& pattern = *binding.pattern;
    const Slot* const outputs = op.detail->outputs.data();
    for (std::size_t i = 0, count = binding.elements; i < count; ++i, lowest += sizeof(Element)) {
      produce<Stored<Element>>(op, warp, outputs[i],
                               [&](auto* out) { fetch<kUnit, Element>(out, lowest, pattern); });
    }
  }

  static bool is_ordered(const Op& op, const Warp& warp, const Binding& binding,
                         std::size_t begin) {
    Region& region = *binding.region;
    if (region.space == ptx::Space::shared && defer_read(op, warp, binding, begin)) return true;
    return binding.remembered &&
           for_each_run(op, warp, binding, begin,
                        [&](history::Words words, Runs::Run, const Horizon& horizon) {
                          return history::try_read(region, words, horizon);
                        });
  }
};

template <class Element>
void interleave(const Op& op, const Warp& warp, unsigned elements, void* bytes) {
  for (unsigned i = 0; i < elements; ++i) {
    const auto* const lanes = warp.lanes<Stored<Element>>(op.slots[1 + i]);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const auto element = static_cast<Element>(lanes[lane]);
      std::memcpy(static_cast<std::byte*>(bytes) + (lane * elements + i) * sizeof element, &element,
                  sizeof element);
    }
  }
}

// The bytes to store, one lane after another.
const std::byte* stage(const Op& op, const Warp& warp, const Pattern& pattern, unsigned elements,
                       void* buffer) {
  if (elements == 1 && pattern.element_bytes >= 4) return warp.lanes<std::byte>(op.slots[1]);
  if (pattern.element_bytes == 1) interleave<std::uint8_t>(op, warp, elements, buffer);
  if (pattern.element_bytes == 2) interleave<std::uint16_t>(op, warp, elements, buffer);
  if (pattern.element_bytes == 4) interleave<u32>(op, warp, elements, buffer);
  if (pattern.element_bytes == 8) interleave<u64>(op, warp, elements, buffer);
  return static_cast<const std::byte*>(buffer);
}

template <class Register>
struct QuickStore {
  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    Binding& binding = warp.bindings[op.mode];
    std::size_t begin = 0;
    if (!fits<kUnit, Register>(binding, op, warp, begin)) [[unlikely]] {
      return rebind(op, warp, fastest<QuickStore>(), careful_store);
    }
    Region& region = *binding.region;
    const Pattern& pattern = *binding.pattern;
    const std::size_t lane_bytes = pattern.runs.lane_bytes;
    alignas(64) std::array<u32, std::size_t{4} * kWarpSize> buffer;
    const std::byte* const values = stage(op, warp, pattern, binding.elements, buffer.data());

    if (region.history.watched) {
      history::announce_write(region, begin, begin + pattern.span, warp.block->order.barrier);
      const auto try_run = [&](history::Words words, Runs::Run run, const Horizon& horizon) {
        return history::try_write(region, words, horizon,
                                  reinterpret_cast<const u32*>(values + run.lane * lane_bytes));
      };
      if (!for_each_run(op, warp, binding, begin, try_run)) return careful_store(op, warp);
    }
    for (const Runs::Run& run : pattern.runs) {
      std::memcpy(region.data + begin + run.offset, values + run.lane * lane_bytes,
                  run.lanes * lane_bytes);
      if (region.unsound_bytes != 0)
        region.set_marks(begin + run.offset, run.lanes * lane_bytes, kSound);
    }
    ++binding.hits[begin % Binding::kLineBytes >> std::countr_zero(pattern.element_bytes)];
    if (warp.traced) trace_request(op, warp, begin);
    warp.note_store(op);
  }
};

template <class Register>
Handler quick_load_through(unsigned element_bytes) {
  if (element_bytes == 1) return fastest<QuickLoad<Register, std::uint8_t>>();
  if (element_bytes == 2) return fastest<QuickLoad<Register, std::uint16_t>>();
  return element_bytes == 4 ? fastest<QuickLoad<Register, u32>>()
                            : fastest<QuickLoad<Register, u64>>();
}

}  // namespace

Handler quick_load(bool wide_address, unsigned element_bytes) {
  return wide_address ? quick_load_through<u64>(element_bytes)
                      : quick_load_through<u32>(element_bytes);
}

Handler quick_store(bool wide_address) {
  return wide_address ? fastest<QuickStore<u64>>() : fastest<QuickStore<u32>>();
}

}  // namespace gpulab::sim
