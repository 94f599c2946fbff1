// st.async and red.async: a bulk copy to the cluster's shared memory, whose source is registers.
#include "sim/engine/async/operands.h"
#include "sim/engine/async/transfer.h"
#include "sim/engine/ops/atomics.h"
#include "sim/engine/ops/lowering.h"
#include "sim/engine/ops/memory_access.h"

namespace gpulab::sim {
namespace {

// Slots: the generic addresses of the destination and the barrier, and the elements.
void store_asynchronously(const Op& op, Warp& warp) {
  if (((warp.shadows.tainted(op.slots[0]) | warp.shadows.tainted(op.slots[1])) & warp.active) !=
      0) {
    return halt_at_suspect_operand(op, warp);
  }
  const Site& site = warp.worker.program.sites[op.mode];
  const unsigned bytes = site.lane_bytes();
  for (const unsigned lane : EachLane{warp.active}) {
    const Address to = warp.value(op.slots[0], lane, true);
    const ThreadAt storer = warp.at(op, lane);
    if (to % bytes != 0) {
      const Element element = object_at(warp, storer, to, AccessKind::store).element(storer);
      warp.worker.halt(Stop::misaligned_address, storer, fault::Misaligned{element, bytes, true});
    }
    Transfer transfer{.destination = {to, {{to, 0, bytes}}},
                      .bytes = bytes,
                      .element_bytes = site.element_bytes,
                      .reduction = site.combine.of_one != nullptr ? &site.combine : nullptr,
                      .barrier = warp.value(op.slots[1], lane, true)};
    for (const Slot slot : std::span(op.detail->inputs).subspan(2)) {
      const u64 value = warp.value(slot, lane, site.element_bytes == 8);
      transfer.values.append_range(std::as_bytes(std::span(&value, 1)).first(site.element_bytes));
      transfer.shadows.resize(transfer.values.size(), shadow_in_use(op, warp, slot, lane));
    }
    start_transfer(transfer, op, warp, lane);
  }
}

void lower_async_store(Emitter& e) {
  e.has(Modifier::shared_cluster);
  e.which({Modifier::v2, Modifier::v4});
  Site site{.element_bytes = e.type().bytes(), .elements = e.instruction().vector_length()};
  if (!e.has(Modifier::complete_tx) || site.element_bytes < kWordBytes ||
      e.parts(1).size() != site.elements) {
    e.refuse();
  }
  if (e.is(Opcode::red_async)) site.combine = named_combination(e, false);
  const Space space = e.instruction().space;
  std::vector<Value> inputs{generic_address(e, 0, space), generic_address(e, 2, space)};
  for (const ir::Operand& part : e.parts(1)) inputs.push_back(e.read(part, e.type()));
  e.emit(store_asynchronously, inputs, {}, e.add_site(std::move(site)));
  e.on_tainted(store_asynchronously);
}

}  // namespace

Rules async_store_rules() {
  static constexpr auto kRules = std::to_array<Rule>(
      {{Opcode::st_async, lower_async_store}, {Opcode::red_async, lower_async_store}});
  return kRules;
}

}  // namespace gpulab::sim
