// mbarrier, which `cuda::barrier` and `cuda::pipeline` are made of. It is a word of shared memory
// that atomics update, so the race check needs no rule of its own for it. The chip has a unit for
// it, so its requests are not counted.
#include "sim/engine/ops/lowering.h"
#include "sim/engine/ops/memory_access.h"
#include "sim/engine/warp_scheduler.h"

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

Value arrive(Emitter& e, const Pointer& barrier, Value count, bool leaves) {
  const Value arrivals = resize(e, count, true);
  emit_fence(e);
  return emit_atomic(e, barrier, {.counted = false, .element_bytes = 8, .combine = after_arrival},
                     arrivals, leaves ? arrivals : e.constant(0, true), true)[0];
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

void yield_unless_passed(const Op& op, Warp& warp) {
  if ((warp.active & ~Vectors<VectorUnit::portable>::true_lanes(warp.lanes<u32>(op.slots[0]))) !=
      0) {
    yield_soon(warp);
  }
}

void lower_wait(Emitter& e) {
  const Pointer barrier = pointer_of(e, e.operand(1), e.instruction().space);
  emit_poll(e, barrier);
  const Value state =
      emit_load(e, barrier, {.sharing = Sharing::atomic, .counted = false, .element_bytes = 8})[0];
  const Value phase = e.has(Modifier::parity)
                          ? e.read(2, kB32)
                          : resize(e, shift_right(e, e.read(2, kB64), kPhaseShift), false);
  const Lanewise is_over =
      scalar([](u64 now, u32 parity) { return as_predicate(now >> kPhaseShift != parity % 2); });
  const Value passed = e.apply(is_over, {state, phase});
  e.emit(yield_unless_passed, {passed}, {});
  e.write(0, kPredicate, passed);
}

void lower_end(Emitter& /*e*/) {}

}  // namespace

void emit_arrival_of_copies(Emitter& e) {
  if (!e.has(Modifier::noinc)) return emit_fence(e);
  arrive(e, pointer_of(e, e.operand(0), e.instruction().space), e.constant(1), false);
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
