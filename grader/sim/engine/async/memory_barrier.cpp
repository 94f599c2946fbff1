// An mbarrier's counts are a word of shared memory. It orders threads through the same three events
// as a named barrier: arrive, complete and pass. The chip has a unit for it, so its requests are
// not counted.
#include "sim/engine/async/memory_barrier.h"

#include "sim/engine/async/operands.h"
#include "sim/engine/barriers.h"
#include "sim/engine/ops/lowering.h"
#include "sim/engine/ops/memory_access.h"
#include "sim/engine/waiting.h"

namespace gpulab::sim {
namespace {

constexpr i64 kLargestCount = (1 << 20) - 1;
// As many as shared memory has room for. Any more land at once.
constexpr std::size_t kMostDeliveries = 1 << 14;

struct Phase {
  u64 pending : 20;   // arrivals
  u64 expected : 20;  // in each phase
  i64 bytes : 23;     // announced, less those that have come
  u64 parity : 1;
};
constexpr unsigned kByteOfParity = 7;

// What one lane does to a barrier.
struct Change {
  i64 arrivals = 0;
  bool leaves = false;  // so that later phases expect fewer
  i64 bytes = 0;
};

class MemoryBarrier {
 public:
  // Ends the launch unless the address is that of an initialised barrier.
  MemoryBarrier(Warp& warp, const ThreadAt& user, Address address)
      : warp_(warp), user_(user), at_(object_at(warp, user, address, AccessKind::atomic)) {
    Worker& worker = warp.worker;
    if (address % sizeof(Phase) != 0) {
      worker.halt(Stop::misaligned_address, user,
                  fault::Misaligned{element(), sizeof(Phase), true});
    }
    if (!at_.region.contains(at_.address, sizeof(Phase))) {
      worker.halt(Stop::illegal_address, user, fault::Overrun{element(), true});
    }
    if (at_.region.space != Space::shared) {
      throw lacking("an `mbarrier` outside shared memory", worker.reporter().locate(user));
    }
    if (worker.checking && at_.region.shadow_of(Piece<sizeof(Phase)>{offset()}) != kDefined) {
      worker.halt(Stop::trap, user, fault::UnsetMemory{element()});
    }
  }

  Element element() const { return at_.element(user_); }
  Inbox& inbox() const { return async_work_of(at_.owner).inboxes[at_.address]; }
  void release(LaneMask lanes) const {
    warp_.worker.events.arrive(warp_.order, lanes, at_.owner.watched, at_.address);
  }

  Phase phase() const {
    Phase phase;
    std::memcpy(&phase, at_.region.data + offset(), sizeof phase);
    return phase;
  }

  // Only its initialisation can race with a barrier's use, so one word and one lane will do.
  void check_use(const Site& site, unsigned lane) const {
    Events& events = warp_.worker.events;
    if (is_screened(at_.region)) {
      events.screen().check_lane(at_.region, offset(), kWordBytes, AccessKind::atomic, site.access,
                                 warp_.thread(lane));
    } else {
      events.access(warp_.touch(site, lane, at_.region, offset(), kWordBytes));
    }
  }

  void apply(Change change) const {
    Phase now = phase();
    const i64 bytes = now.bytes + change.bytes;
    if (change.arrivals > now.pending) {
      refuse({fault::BadBarrierCount::arrivals, change.arrivals, now.pending});
    }
    if (std::abs(bytes) > kLargestCount) {
      refuse({fault::BadBarrierCount::bytes, std::abs(bytes), kLargestCount});
    }
    now.bytes = bytes;
    now.pending -= change.arrivals;
    now.expected -= change.leaves ? change.arrivals : 0;
    if (now.pending == 0 && now.bytes == 0) {
      now.pending = now.expected;
      now.parity ^= 1;
      end_phase();
    }
    std::memcpy(at_.region.data + offset(), &now, sizeof now);
    ++warp_.worker.changes;
    ++warp_.effects;
  }

 private:
  std::size_t offset() const { return at_.address - at_.region.address; }

  [[noreturn]] void refuse(fault::BadBarrierCount facts) const {
    warp_.worker.halt(Stop::trap, user_, facts);
  }

  void end_phase() const {
    warp_.worker.events.complete(at_.owner.watched, at_.address);
    if (at_.owner.async_work == nullptr) return;
    at_.owner.async_work->whole_block.require_all_arrived();
    inbox().complete = inbox().deliveries.size();
  }

  Warp& warp_;
  ThreadAt user_;
  Object at_;
};

// Calls visit(barrier, its address, lanes) for each barrier that active lanes name.
template <class Visit>
void for_each_barrier(const Op& op, Warp& warp, Visit visit) {
  const Site& site = warp.worker.program.sites[op.mode];
  const LaneAddresses addresses = addresses_of(op, warp);
  for (LaneMask rest = warp.active; rest != 0;) {
    const Address address = addresses[first_lane(rest)];
    LaneMask lanes = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      lanes |= addresses[lane] == address ? kLaneBits[lane] : 0;
    }
    lanes &= rest;
    rest &= ~lanes;
    // Lane 0 is the likeliest to have initialised it, and so the least likely to show a race.
    const unsigned last = std::bit_width(lanes) - 1;
    const MemoryBarrier barrier(warp, warp.at(op, first_lane(lanes)), address);
    barrier.check_use(site, last);
    visit(barrier, address, lanes);
  }
}

// Slots: the barrier, the arrivals, the bytes; the phase as it was.
void arrive_at_mbarrier(const Op& op, Warp& warp) {
  const bool leaves = op.detail->instruction->opcode == Opcode::mbarrier_drop;
  const u32* const arrivals = warp.lanes<u32>(op.slots[1]);
  const u32* const bytes = warp.lanes<u32>(op.slots[2]);
  u64* const tokens = warp.lanes<u64>(op.slots[3]);
  for_each_barrier(op, warp, [&](const MemoryBarrier& barrier, Address address, LaneMask lanes) {
    barrier.release(lanes);
    u32 any_but_one = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      any_but_one |= (arrivals[lane] ^ 1) | bytes[lane];
    const bool are_plain = any_but_one == 0 && std::popcount(lanes) <= barrier.phase().pending;
    if (screens_shared(warp.worker)) {
      if (!are_plain || leaves) throw Doubt{Doubt::shared_history};
      async_work_of(*warp.block).whole_block.arrive(warp, lanes, address);
    }
    if (are_plain) {
      auto token = std::bit_cast<u64>(barrier.phase());
      for_each_lane(lanes, [&](unsigned lane) { tokens[lane] = token--; });
      return barrier.apply({std::popcount(lanes), leaves});
    }
    for (const unsigned lane : EachLane{lanes}) {
      const Change change{arrivals[lane], leaves, bytes[lane]};
      tokens[lane] = std::bit_cast<u64>(barrier.phase());
      barrier.apply(change);
    }
  });
}

void release_to_mbarrier(const Op& op, Warp& warp) {
  for_each_barrier(op, warp, [](const MemoryBarrier& barrier, Address, LaneMask lanes) {
    barrier.release(lanes);
  });
}

// Slots: the barrier, the bytes.
template <int kSign>
void change_bytes(const Op& op, Warp& warp) {
  if (screens_shared(warp.worker)) throw Doubt{Doubt::shared_history};
  for_each_barrier(op, warp, [&](const MemoryBarrier& barrier, Address, LaneMask lanes) {
    for (const unsigned lane : EachLane{lanes}) {
      barrier.apply({.bytes = kSign * i64{warp.lanes<u32>(op.slots[1])[lane]}});
    }
  });
}

void land(const Delivery& delivery, Warp& warp, unsigned lane) {
  end_flight(delivery.source, warp, lane);
  end_flight(delivery.destination, warp, lane);
  Region& region =
      *warp.worker.find_region(*delivery.destination.owner, delivery.destination.object);
  const Shadow* shadow = delivery.shadows.data();
  for (const Stretch stretch : delivery.destination.stretches) {
    if (delivery.shadows.empty()) {
      region.set_shadows(stretch.offset, stretch.bytes, kDefined);
      continue;
    }
    for (std::size_t i = 0; i < stretch.bytes; ++i) {
      region.set_shadows(Piece<1>{stretch.offset + i}, *shadow++);
    }
  }
}

// The first lanes to see a phase end take its copies as their own writes.
void land_deliveries(Warp& warp, LaneMask lanes, Address barrier) {
  if (warp.block->async_work == nullptr) return;
  Inbox& inbox = warp.block->async_work->inboxes[barrier];
  if (inbox.complete == 0) return;
  const auto due = std::span(inbox.deliveries).first(std::exchange(inbox.complete, 0));
  for (const Delivery& delivery : due) land(delivery, warp, first_lane(lanes));
  inbox.deliveries.erase(inbox.deliveries.begin(), inbox.deliveries.begin() + std::ssize(due));
  AsyncChecks::share_landing(warp.worker.events, warp.order, lanes, barrier);
}

// Slots: the barrier, the parity of a phase; whether that is over.
void test_phase(const Op& op, Warp& warp) {
  for_each_barrier(op, warp, [&](const MemoryBarrier& barrier, Address address, LaneMask lanes) {
    const u32 parity = barrier.phase().parity;
    alignas(64) std::array<u32, kWarpSize> are_over;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      are_over[lane] = as_predicate(warp.lanes<u32>(op.slots[1])[lane] % 2 != parity);
    }
    blend_lanes(warp.lanes<u32>(op.slots[2]), are_over.data(), lanes);
    const LaneMask passing = Vectors<VectorUnit::portable>::true_lanes(are_over.data()) & lanes;
    if (screens_shared(warp.worker)) {
      if (passing != lanes) throw Doubt{Doubt::shared_history};
      return async_work_of(*warp.block).whole_block.pass(warp, lanes, address);
    }
    if (passing == 0) return;
    land_deliveries(warp, passing, address);
    warp.worker.events.pass(warp.order, passing, warp.block->watched, address);
  });
}

void check_expected_count(const Op& op, Warp& warp) {
  for (const unsigned lane : EachLane{warp.active}) {
    const i64 count = warp.lanes<u32>(op.slots[0])[lane];
    if (count >= 1 && count <= kLargestCount) continue;
    warp.worker.halt(
        Stop::trap, warp.at(op, lane),
        fault::BadBarrierCount{fault::BadBarrierCount::expected, count, kLargestCount});
  }
}

void halt_at_stuck_phase(Block& block, bool only_for_bytes) {
  for (Warp& warp : block.warps) {
    const Waits& waits = warp.waits;
    if (waits.lanes == 0 || waits.poll->detail->instruction->opcode != Opcode::mbarrier_test)
      continue;
    const unsigned lane = first_lane(waits.lanes);
    const ThreadAt waiter = warp.at(*waits.poll, lane);
    const MemoryBarrier barrier(warp, waiter, waits.words[lane].address - kByteOfParity);
    const Phase phase = barrier.phase();
    // While arrivals are missing, so may be the announcement or the copy.
    if (only_for_bytes && phase.pending != 0) continue;
    block.worker.halt(Stop::deadlock, waiter,
                      fault::StuckPhase{barrier.element(), static_cast<unsigned>(phase.pending),
                                        phase.pending == 0 ? phase.bytes : 0});
  }
}

Pointer barrier_at(Emitter& e, std::size_t operand) {
  e.has(Modifier::shared_cluster);
  return pointer_of(e, e.operand(operand), e.instruction().space);
}

void emit_on_barrier(Emitter& e, Handler run, const Pointer& barrier, AccessKind kind,
                     std::vector<Value> inputs, const std::vector<Value>& outputs = {}) {
  inputs.insert(inputs.begin(), barrier.base);
  e.end_block(Exit::jump);  // see WholeBlockBarriers
  e.emit(run, inputs, outputs,
         add_site_at(e, barrier, {.kind = kind, .counted = false, .element_bytes = sizeof(Phase)}));
  e.on_tainted(halt_at_suspect_operand);
  e.end_block(Exit::jump);
}

Value emit_arrival(Emitter& e, const Pointer& barrier, Value arrivals, Value bytes) {
  const Value before = e.draft().fresh(true);
  emit_on_barrier(e, arrive_at_mbarrier, barrier, AccessKind::atomic, {arrivals, bytes}, {before});
  return before;
}

void lower_start(Emitter& e) {
  const Lanewise first_phase =
      scalar([](u32 count) { return std::bit_cast<u64>(Phase{count, count, 0, 0}); });
  const Value count = e.read(1, kB32);
  e.emit(check_expected_count, {count}, {});
  e.on_tainted(halt_at_suspect_operand);
  emit_store(e, barrier_at(e, 0), {.counted = false, .element_bytes = sizeof(Phase)},
             {e.apply(first_phase, {count})});
}

void lower_arrival(Emitter& e) {
  e.has(Modifier::noComplete);
  const bool announces = e.has(Modifier::expect_tx);
  const bool counts = !announces && e.instruction().operands.size() > 2;
  const Value arrivals = counts ? e.read(2, kB32) : e.constant(1);
  const Value bytes = announces ? e.read(2, kB32) : e.constant(0);
  e.write(0, kB64, emit_arrival(e, barrier_at(e, 1), arrivals, bytes));
}

void lower_bytes(Emitter& e) {
  emit_on_barrier(e, e.is(Opcode::mbarrier_expect) ? change_bytes<1> : change_bytes<-1>,
                  barrier_at(e, 0), AccessKind::atomic, {e.read(1, kB32)});
}

void lower_wait(Emitter& e) {
  const Pointer barrier = barrier_at(e, 1);
  const Lanewise parity_of = vectorised([](u64 phase) { return static_cast<u32>(phase >> 63); });
  const Value parity =
      e.has(Modifier::parity) ? e.read(2, kB32) : e.apply(parity_of, {e.read(2, kB64)});
  e.emit(note_poll, {barrier.base}, {},
         add_site_at(e, {barrier.base, barrier.offset + kByteOfParity},
                     {.spins = e.code().polls.of(e.instruction()) == ir::Polling::spun,
                      .element_bytes = 1}));
  const Value passed = e.draft().fresh(false);
  emit_on_barrier(e, test_phase, barrier, AccessKind::load, {parity}, {passed});
  e.write(0, kPredicate, passed);
}

void lower_pending_count(Emitter& e) {
  const Lanewise pending =
      scalar([](u64 phase) -> u32 { return std::bit_cast<Phase>(phase).pending; });
  e.write(0, kB32, e.apply(pending, {e.read(1, kB64)}));
}

void lower_end(Emitter& /*e*/) {}

}  // namespace

void deliver(Delivery delivery, std::size_t bytes, Warp& warp, unsigned lane, Address barrier) {
  const MemoryBarrier counts(warp, delivery.destination.issuer, barrier);
  Inbox& inbox = counts.inbox();
  if (warp.worker.checking && inbox.deliveries.size() < kMostDeliveries) {
    inbox.deliveries.push_back(std::move(delivery));
  } else if (warp.worker.checking) {
    land(delivery, warp, lane);
  }
  counts.apply({.bytes = -static_cast<i64>(bytes)});
}

// Each cause holds up other barriers too, so the likeliest are looked for first.
void halt_if_stuck_at_mbarrier(const std::vector<Block*>& blocks) {
  for (Block* const block : blocks) halt_at_stuck_phase(*block, true);
  for (Block* const block : blocks) halt_if_warpgroup_is_short(*block);
  for (Block* const block : blocks) halt_at_stuck_phase(*block, false);
}

// Without `.noinc` the instruction also raises the count that it takes one from.
void emit_arrival_of_copies(Emitter& e) {
  if (e.has(Modifier::noinc)) {
    emit_arrival(e, barrier_at(e, 0), e.constant(1), e.constant(0));
  } else {
    emit_on_barrier(e, release_to_mbarrier, barrier_at(e, 0), AccessKind::atomic, {});
  }
}

Rules memory_barrier_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {Opcode::mbarrier_init, lower_start},
      {Opcode::mbarrier_arrive, lower_arrival},
      {Opcode::mbarrier_drop, lower_arrival},
      {Opcode::mbarrier_expect, lower_bytes},
      {Opcode::mbarrier_done, lower_bytes},
      {Opcode::mbarrier_test, lower_wait},
      {Opcode::mbarrier_count, lower_pending_count},
      {Opcode::mbarrier_inval, lower_end},
  });
  return kRules;
}

}  // namespace gpulab::sim
