// mbarrier, which `cuda::barrier` and `cuda::pipeline` are made of. Its count is a word of shared
// memory that atomics update. It orders threads through the same three events as a named barrier:
// arrive, complete and pass. The chip has a unit for it, so its requests are not counted.
#include "sim/engine/ops/combination.h"
#include "sim/engine/ops/lowering.h"
#include "sim/engine/ops/memory_access.h"

namespace gpulab::sim {
namespace {

// From the bottom: the arrivals still to come, those that each phase expects, and the phase.
constexpr unsigned kCountBits = 20;
constexpr u64 kCountMask = (u64{1} << kCountBits) - 1;
constexpr unsigned kPhaseShift = 63;

u64 after_arrival(u64 state, u64 arrivals, u64 leavers) {
  state -= arrivals + (leavers << kCountBits);
  if ((state & kCountMask) != 0) return state;
  return (state ^ u64{1} << kPhaseShift) + (state >> kCountBits & kCountMask);
}

void on_arrival(Warp& warp, LaneMask lanes, Address barrier) {
  warp.worker.events.arrive(warp.order, lanes, warp.block->watched, barrier);
}
void on_completion(Warp& warp, LaneMask /*lanes*/, Address barrier) {
  warp.worker.events.complete(warp.block->watched, barrier);
}
void on_passing(Warp& warp, LaneMask lanes, Address barrier) {
  warp.worker.events.pass(warp.order, lanes, warp.block->watched, barrier);
}

// Raises the event once for each barrier, for those of its lanes in which a predicate holds.
template <void (*kEvent)(Warp&, LaneMask, Address)>
void raise_event(const Op& op, Warp& warp) {
  const LaneAddresses addresses = addresses_of(op, warp);
  LaneMask rest =
      warp.active & Vectors<VectorUnit::portable>::true_lanes(warp.lanes<u32>(op.slots[1]));
  while (rest != 0) {
    const Address barrier = addresses[first_lane(rest)];
    LaneMask lanes = 0;
    for (const unsigned lane : EachLane{rest})
      lanes |= addresses[lane] == barrier ? lane_bit(lane) : 0;
    kEvent(warp, lanes, barrier);
    rest &= ~lanes;
  }
}

void emit_event(Emitter& e, Handler raise, const Pointer& barrier, Value where) {
  e.emit(raise, {barrier.base, where}, {}, add_site_at(e, barrier, {.element_bytes = 8}));
}

Value arrive(Emitter& e, const Pointer& barrier, Value count, bool leaves) {
  const Value arrivals = resize(e, count, true);
  emit_event(e, raise_event<on_arrival>, barrier, e.constant(as_predicate(true)));
  const Value state = emit_atomic(
      e, barrier,
      {.counted = false, .element_bytes = 8, .combine = combination<u64, after_arrival>}, arrivals,
      leaves ? arrivals : e.constant(0, true), true)[0];
  const Lanewise is_last =
      scalar([](u64 old, u64 now) { return as_predicate((old & kCountMask) == now); });
  emit_event(e, raise_event<on_completion>, barrier, e.apply(is_last, {state, arrivals}));
  return state;
}

void lower_start(Emitter& e) {
  const Lanewise first_state = scalar([](u32 count) { return count + (u64{count} << kCountBits); });
  emit_store(e, pointer_of(e, e.operand(0), e.instruction().space),
             {.counted = false, .element_bytes = 8}, {e.apply(first_state, {e.read(1, kB32)})});
}

void lower_arrival(Emitter& e) {
  const Value count = e.instruction().operands.size() > 2 ? e.read(2, kB32) : e.constant(1);
  const Pointer barrier = pointer_of(e, e.operand(1), e.instruction().space);
  e.write(0, kB64, arrive(e, barrier, count, e.is(Opcode::mbarrier_drop)));
}

void lower_wait(Emitter& e) {
  const Pointer barrier = pointer_of(e, e.operand(1), e.instruction().space);
  emit_poll(e, {barrier.base, barrier.offset + kPhaseShift / 8}, 1);
  const Value state = emit_load(e, barrier, {.counted = false, .element_bytes = 8})[0];
  const Value phase = e.has(Modifier::parity)
                          ? e.read(2, kB32)
                          : resize(e, shift_right(e, e.read(2, kB64), kPhaseShift), false);
  const Lanewise is_over =
      scalar([](u64 now, u32 parity) { return as_predicate(now >> kPhaseShift != parity % 2); });
  const Value passed = e.apply(is_over, {state, phase});
  emit_event(e, raise_event<on_passing>, barrier, passed);
  e.write(0, kPredicate, passed);
}

void lower_end(Emitter& /*e*/) {}

}  // namespace

// Without `.noinc` the instruction also raises the count that it takes one from.
void emit_arrival_of_copies(Emitter& e) {
  const Pointer barrier = pointer_of(e, e.operand(0), e.instruction().space);
  if (e.has(Modifier::noinc)) {
    arrive(e, barrier, e.constant(1), false);
  } else {
    emit_event(e, raise_event<on_arrival>, barrier, e.constant(as_predicate(true)));
  }
}

Rules memory_barrier_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {Opcode::mbarrier_init, lower_start},
      {Opcode::mbarrier_arrive, lower_arrival},
      {Opcode::mbarrier_drop, lower_arrival},
      {Opcode::mbarrier_test, lower_wait},
      {Opcode::mbarrier_inval, lower_end},
  });
  return kRules;
}

}  // namespace gpulab::sim
