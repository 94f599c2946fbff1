// Shuffles, votes, matches and reductions across a warp.
#include <algorithm>
#include <cstring>

#include "sim/engine/collectives.h"
#include "sim/engine/ops/basics.h"
#include "sim/engine/ops/lowering.h"

namespace gpulab::sim {
namespace {

enum class Shuffle { up, down, butterfly, index };

// The lane to read from, or kWarpSize and above where it is out of range.
template <Shuffle kKind>
u32 source_lane(u32 lane, u32 operand, u32 control) {
  const u32 segment = control >> 8 & 31;
  const u32 edge = (lane & segment) | (control & 31 & ~segment);
  operand &= 31;
  u32 source = (lane & segment) | (operand & ~segment);
  if (kKind == Shuffle::up) return lane >= edge + operand ? lane - operand : kWarpSize;
  if (kKind == Shuffle::down) source = lane + operand;
  if (kKind == Shuffle::butterfly) source = lane ^ operand;
  return source <= edge ? source : kWarpSize;
}

void shadow_shuffled(const Op& op, Warp& warp, const std::array<u32, kWarpSize>& sources,
                     const std::array<u32, kWarpSize>& masks) {
  Worker& worker = warp.worker;
  const Exchange& exchange = worker.exchange;
  for (const unsigned lane : EachLane{warp.active}) {
    const unsigned source = sources[lane];
    Shadow shadow = has_lane(exchange.tainted, source) ? exchange.shadows[source] : kDefined;
    if (source != lane && !has_lane(exchange.present & masks[lane], source)) {
      shadow = worker.reporter().suspect(Suspicion::absent_lane, warp.at(op, lane), 0,
                                         [&] { return fault::AbsentLane{source}; });
    }
    warp.shadows.set(op.slots[4], lane, shadow);
  }
}

// Slots: mask, value, lane operand, control; the value read, and whether its lane was in range.
template <Shuffle kKind>
struct ShuffleBody {
  template <VectorUnit kUnit>
  static void run(const Op& op, Warp& warp) {
    const Exchange& exchange = warp.worker.exchange;
    const u32* const named = warp.lanes<u32>(op.slots[0]);
    const u32* const operands = warp.lanes<u32>(op.slots[2]);
    const u32* const controls = warp.lanes<u32>(op.slots[3]);
    std::array<u32, kWarpSize> masks;
    std::array<u32, kWarpSize> sources;
    std::array<u32, kWarpSize> in_range;
    u32 absent = 0;
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      masks[lane] = named[lane];
      const u32 source = source_lane<kKind>(lane, operands[lane], controls[lane]);
      in_range[lane] = as_predicate(source < kWarpSize);
      sources[lane] = source < kWarpSize ? source : lane;
      absent |= ~(exchange.present & masks[lane]) >> sources[lane] & 1;
    }
    produce<kUnit, u32>(op, warp, op.slots[4], [&](u32* out) {
      Vectors<kUnit>::permute(out, exchange.values.data(), sources.data());
    });
    produce<kUnit, u32>(op, warp, op.slots[5],
                        [&](u32* out) { std::memcpy(out, in_range.data(), kRowBytes); });
    if ((absent | exchange.tainted) != 0) shadow_shuffled(op, warp, sources, masks);
  }
};

// Ends the block at a collective with a result and a predicate, as in `d|p`.
void emit_with_two_results(Emitter& e, Handler run, const std::vector<Value>& inputs) {
  const std::vector<Value> results{e.draft().fresh(false), e.draft().fresh(false)};
  e.end_block(Exit::collective, run, inputs, results,
              inputs.size() > 1 && inputs[1].wide ? kBringsWideValue : 0);
  const auto targets = e.parts(0);
  e.write(targets[0], kB32, results[0]);
  if (targets.size() > 1) e.write(targets[1], kPredicate, results[1]);
}

void lower_shuffle(Emitter& e) {
  const auto kind = e.which({Modifier::up, Modifier::down, Modifier::bfly, Modifier::idx});
  if (!kind) e.refuse();
  const std::array handlers{
      fastest<ShuffleBody<Shuffle::up>>(), fastest<ShuffleBody<Shuffle::down>>(),
      fastest<ShuffleBody<Shuffle::butterfly>>(), fastest<ShuffleBody<Shuffle::index>>()};
  emit_with_two_results(e, handlers[*kind],
                        {e.read(4, kB32), e.read(1, kB32), e.read(2, kB32), e.read(3, kB32)});
}

// Slots: mask, value; the result, and whether it is not 0. `kGather` makes one lane's result.
template <u32 (*kGather)(const Exchange&, LaneMask members, unsigned lane), bool kSameForAll = true>
void gather_members(const Op& op, Warp& warp) {
  const Exchange& exchange = warp.worker.exchange;
  const u32* const masks = warp.lanes<u32>(op.slots[0]);
  u32 named_by_all = kAllLanes;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) named_by_all &= masks[lane];
  if (kSameForAll && (named_by_all & warp.active) == kAllLanes && exchange.tainted == 0) {
    const u32 result = kGather(exchange, kAllLanes, 0);
    std::fill_n(warp.lanes<u32>(op.slots[2]), kWarpSize, result);
    std::fill_n(warp.lanes<u32>(op.slots[3]), kWarpSize, as_predicate(result != 0));
    return;
  }
  LaneMask gathered = 0;
  u32 result = 0;
  for (const unsigned lane : EachLane{warp.active}) {
    const LaneMask members = (masks[lane] & exchange.present) | lane_bit(lane);
    if (!kSameForAll || members != gathered) result = kGather(exchange, members, lane);
    gathered = members;
    warp.lanes<u32>(op.slots[2])[lane] = result;
    warp.lanes<u32>(op.slots[3])[lane] = as_predicate(result != 0);
    if (const LaneMask tainted = members & exchange.tainted; tainted != 0) {
      for (const Slot output : op.detail->outputs)
        warp.shadows.set(output, lane, exchange.shadows[first_lane(tainted)]);
    }
  }
}

u32 same_as(const Exchange& exchange, LaneMask members, u32 value, u32 upper_half = 0) {
  LaneMask same = 0;
  for (unsigned other = 0; other < kWarpSize; ++other) {
    const u32 difference =
        (exchange.values[other] ^ value) | (exchange.upper_halves[other] ^ upper_half);
    same |= as_predicate(difference == 0) & kLaneBits[other];
  }
  return same & members;
}

u32 ballot(const Exchange& x, LaneMask members, unsigned /*lane*/) {
  return members & ~same_as(x, members, 0);
}
u32 vote_any(const Exchange& x, LaneMask members, unsigned lane) {
  return as_predicate(ballot(x, members, lane) != 0);
}
u32 vote_all(const Exchange& x, LaneMask members, unsigned lane) {
  return as_predicate(ballot(x, members, lane) == members);
}
u32 match_any(const Exchange& x, LaneMask members, unsigned lane) {
  return same_as(x, members, x.values[lane], x.upper_halves[lane]);
}
u32 match_all(const Exchange& x, LaneMask members, unsigned lane) {
  return match_any(x, members, lane) == members ? members : 0;
}
u32 vote_uniform(const Exchange& x, LaneMask members, unsigned lane) {
  return as_predicate(match_all(x, members, lane) != 0);
}

template <class T, class Combine>
u32 reduce(const Exchange& exchange, LaneMask members, unsigned lane) {
  auto total = static_cast<T>(exchange.values[lane]);
  for (const unsigned other : EachLane{members & ~lane_bit(lane)}) {
    total = Combine()(total, static_cast<T>(exchange.values[other]));
  }
  return total;
}

struct Smaller {
  template <class T>
  T operator()(T a, T b) const {
    return std::min(a, b);
  }
};
struct Larger {
  template <class T>
  T operator()(T a, T b) const {
    return std::max(a, b);
  }
};

void emit_gather(Emitter& e, std::optional<std::size_t> kind,
                 std::initializer_list<Handler> handlers, ir::Type type) {
  if (!kind) e.refuse();
  emit_with_two_results(e, handlers.begin()[*kind], {e.read(2, kB32), e.read(1, type)});
}

void lower_vote(Emitter& e) {
  emit_gather(e, e.which({Modifier::ballot, Modifier::any, Modifier::all, Modifier::uni}),
              {gather_members<ballot>, gather_members<vote_any>, gather_members<vote_all>,
               gather_members<vote_uniform>},
              kPredicate);
}

// The chip takes a turn for each different value.
void match_in_turns(const Op& op, Warp& warp) {
  gather_members<match_any, false>(op, warp);
  const u32* const peers = warp.lanes<u32>(op.slots[2]);
  unsigned groups = 0;
  for (const unsigned lane : EachLane{warp.active})
    groups += first_lane(peers[lane]) == lane ? 1 : 0;
  warp.worker.meter.count_groups(op.detail->instruction, groups);
}

void lower_match(Emitter& e) {
  emit_gather(e, e.which({Modifier::any, Modifier::all}),
              {match_in_turns, gather_members<match_all>}, e.type());
}

void lower_warp_reduction(Emitter& e) {
  if (e.type().kind == ir::Type::floating) e.refuse();
  const bool is_signed = e.type().kind == ir::Type::signed_int;
  emit_gather(
      e,
      e.which({Modifier::add, Modifier::and_, Modifier::or_, Modifier::xor_, Modifier::min,
               Modifier::max}),
      {gather_members<reduce<u32, std::plus<>>>, gather_members<reduce<u32, std::bit_and<>>>,
       gather_members<reduce<u32, std::bit_or<>>>, gather_members<reduce<u32, std::bit_xor<>>>,
       is_signed ? gather_members<reduce<i32, Smaller>> : gather_members<reduce<u32, Smaller>>,
       is_signed ? gather_members<reduce<i32, Larger>> : gather_members<reduce<u32, Larger>>},
      kB32);
}

// Slots: mask; the lowest lane in it, and whether that is this one.
void elect_leader(const Op& op, Warp& warp) {
  for (const unsigned lane : EachLane{warp.active}) {
    const LaneMask members = warp.lanes<u32>(op.slots[0])[lane] & warp.worker.exchange.present;
    const unsigned leader = first_lane(members | lane_bit(lane));
    warp.lanes<u32>(op.slots[1])[lane] = leader;
    warp.lanes<u32>(op.slots[2])[lane] = as_predicate(leader == lane);
  }
}

void lower_election(Emitter& e) { emit_with_two_results(e, elect_leader, {e.read(1, kB32)}); }

void read_active_mask(const Op& op, Warp& warp) {
  produce<VectorUnit::portable, u32>(op, warp, op.slots[0],
                                     [&](u32* out) { std::fill_n(out, kWarpSize, warp.active); });
}

void lower_active_mask(Emitter& e) {
  const Value mask = e.draft().fresh(false);
  e.emit(read_active_mask, {}, {mask});
  e.write(0, kB32, mask);
}

}  // namespace

Rules warp_wide_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {Opcode::shfl, lower_shuffle},
      {Opcode::vote, lower_vote},
      {Opcode::match, lower_match},
      {Opcode::redux, lower_warp_reduction},
      {Opcode::elect, lower_election},
      {Opcode::activemask, lower_active_mask},
  });
  return kRules;
}

}  // namespace gpulab::sim
