// cp.async. The data moves at once, but stays tainted as in flight until its thread waits for it.
#include <algorithm>

#include "sim/engine/ops/careful_access.h"
#include "sim/engine/ops/literal.h"
#include "sim/engine/ops/lowering.h"
#include "sim/engine/ops/memory_access.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostPendingCopies = 4096;

// The op's last input says how many bytes each lane has to read. The rest are zeros.
void load_prefixes(const Op& op, Warp& warp, Handler whole_load) {
  const unsigned bytes = warp.worker.program.sites[op.mode].lane_bytes();
  const u32* const sizes = warp.lanes<u32>(op.detail->inputs.back());
  const LaneMask active = warp.active;
  LaneMask partial = 0;
  for (const unsigned lane : EachLane{active}) partial |= sizes[lane] < bytes ? lane_bit(lane) : 0;
  warp.active = active & ~partial;
  if (warp.active != 0) whole_load(op, warp);
  for (const unsigned lane : EachLane{partial}) {
    warp.active = sizes[lane] == 0 ? 0 : lane_bit(lane);
    careful_partial_load(op, warp, lane, sizes[lane]);
  }
  warp.active = active;
}

// Calls visit(region, piece, lane) for each lane's destination that is in bounds.
template <class Visit>
void for_each_destination(Warp& warp, const PendingCopy& copy, LaneMask lanes, Visit visit) {
  const Site& site = warp.worker.program.sites[copy.op->mode];
  const auto for_each_of = [&]<unsigned kBytes>(Piece<kBytes> /*unused*/) {
    Region* region = nullptr;
    for (const unsigned lane : EachLane{lanes}) {
      const Address address = copy.addresses[lane] + site.offset;
      if (region == nullptr || !region->contains(address, kBytes)) {
        region = region_for(warp, lane, address);
        if (region == nullptr || !region->contains(address, kBytes)) continue;
      }
      visit(*region, Piece<kBytes>{address - region->address}, lane);
    }
  };
  if (site.lane_bytes() == 16) return for_each_of(Piece<16>{});
  site.lane_bytes() == 8 ? for_each_of(Piece<8>{}) : for_each_of(Piece<4>{});
}

std::uint64_t moment_of(const Warp& warp) {
  return warp.worker.isolation != nullptr ? warp.worker.events.screen().moment_of(warp.index) : 0;
}

Extent extent_of_row(const PendingCopy& copy, const Site& site, const Region& region) {
  return {copy.addresses[0] + site.offset - region.address,
          std::size_t{kWarpSize} * site.lane_bytes()};
}

Region* find_row(Warp& warp, const PendingCopy& copy, const Site& site) {
  u32 out_of_row = ~copy.lanes;
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    out_of_row |= copy.addresses[lane] ^ (copy.addresses[0] + lane * site.lane_bytes());
  }
  Region* const region =
      out_of_row == 0 ? region_for(warp, 0, copy.addresses[0] + site.offset) : nullptr;
  if (region == nullptr) return nullptr;
  const auto [offset, size] = extent_of_row(copy, site, *region);
  return region->contains(region->address + offset, size) && is_all_defined(*region, offset, size)
             ? region
             : nullptr;
}

// Where a whole warp's copy begins, if it fits the binding and is to screened memory.
std::optional<std::size_t> screened_begin(const PendingCopy& copy, const Binding& binding) {
  if (binding.lanes != kAllLanes || !is_screened(*binding.region)) return std::nullopt;
  const Shape& shape = *binding.pattern;
  const u32 lowest = copy.addresses[0] - shape.offsets[0];
  const Address address = lowest + binding.site->offset;
  const bool fits = binding.region->contains(address, shape.span) &&
                    Vectors<VectorUnit::portable>::follows(copy.addresses.data(), lowest,
                                                           shape.offsets.data(), kAllLanes);
  return fits ? std::optional(address - binding.region->address) : std::nullopt;
}

void complete_screened_copy(Warp& warp, const PendingCopy& copy, const Binding& binding,
                            std::size_t begin) {
  Region& region = *binding.region;
  const Shape& shape = *binding.pattern;
  if (copy.row != nullptr) {
    region.set_shadows(begin, shape.span, kDefined);
  } else {
    for_each_destination(warp, copy, kAllLanes, [&](Region& /*same*/, auto piece, unsigned lane) {
      region.set_shadows(piece, copy.shadows[lane]);
    });
  }
  Screen& screen = warp.worker.events.screen();
  if (moment_of(warp) != copy.moment &&
      screen.shared().note(region, {begin, begin + shape.span, shape.is_rising}, AccessKind::store,
                           binding.site->access)) {
    screen.check<AccessKind::store>(region, shape, begin, warp.index);
  }
}

// To the screen a copy is a store when it starts, and another when it lands.
void complete_copy(Warp& warp, PendingCopy& copy, LaneMask lanes) {
  copy.lanes &= ~lanes;
  const Binding& binding = *warp.worker.sites.binding_of(*copy.op);
  if (const auto begin = screened_begin(copy, binding); begin && lanes == kAllLanes) {
    return complete_screened_copy(warp, copy, binding, *begin);
  }
  Events& events = warp.worker.events;
  const Site& site = warp.worker.program.sites[copy.op->mode];
  const bool is_later = moment_of(warp) != copy.moment;
  for_each_destination(warp, copy, lanes, [&](Region& region, auto piece, unsigned lane) {
    region.set_shadows(piece, copy.row != nullptr ? kDefined : copy.shadows[lane]);
    const Touch touch = warp.touch(site, lane, region, piece.offset, piece.kBytes);
    Events::copy_lands(touch, piece);
    if (is_later && is_screened(region)) events.access(touch);
  });
}

// Follows the store of a copy, and shares its site.
void begin_flight(const Op& op, Warp& warp) {
  if (!warp.worker.checking) return;
  if (warp.copies.size() == kMostPendingCopies) warp.copies.erase(warp.copies.begin());
  PendingCopy& copy = warp.copies.emplace_back(PendingCopy{
      .op = &op, .lanes = warp.active, .moment = moment_of(warp), .groups = warp.copy_groups});
  std::copy_n(warp.lanes<u32>(op.slots[0]), kWarpSize, copy.addresses.begin());
  copy.lanes &= ~warp.shadows.tainted(op.slots[0]);
  const Shadow in_flight = warp.worker.reporter().suspect(Suspicion::copy_in_flight,
                                                          warp.at(op, first_lane(warp.active)), 0,
                                                          [] { return fault::CopyInFlight{}; });
  const Site& site = warp.worker.program.sites[op.mode];
  copy.row = find_row(warp, copy, site);
  if (copy.row != nullptr) {
    const auto [offset, size] = extent_of_row(copy, site, *copy.row);
    return copy.row->set_shadows(offset, size, in_flight);
  }
  for_each_destination(warp, copy, copy.lanes, [&](Region& region, auto piece, unsigned lane) {
    copy.shadows[lane] = region.shadow_of(piece);
    region.set_shadows(piece, in_flight);
  });
}

void commit_copies(const Op& /*op*/, Warp& warp) {
  const LaneMask active = warp.active;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    warp.copy_groups[lane] += (active & kLaneBits[lane]) != 0 ? 1 : 0;
}

// Leaves the newest `op.mode` groups in flight.
void wait_for_copies(const Op& op, Warp& warp) {
  for (PendingCopy& copy : warp.copies) {
    LaneMask due = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      due |= as_predicate(warp.copy_groups[lane] - copy.groups[lane] > op.mode) & kLaneBits[lane];
    }
    due &= copy.lanes & warp.active;
    if (due != 0) complete_copy(warp, copy, due);
  }
  std::erase_if(warp.copies, [](const PendingCopy& copy) { return copy.lanes == 0; });
}

// The optional fourth operand is a byte count, or a predicate that says to read nothing.
std::optional<Value> source_size(Emitter& e, u32 bytes) {
  if (e.instruction().operands.size() < (e.has(Modifier::cache_policy) ? 5U : 4U))
    return std::nullopt;
  const ir::Operand& size = e.operand(3);
  if (size.kind == ir::Operand::integer && size.value == bytes) return std::nullopt;
  if (!e.is_predicate(size)) return e.read(size, kB32);
  return select(e, e.constant(0), e.constant(bytes), e.read(size, kPredicate));
}

void lower_copy(Emitter& e) {
  const u32 bytes = literal_operand(e, 2);
  const Site site{.element_bytes = 4, .elements = bytes / 4};
  const std::optional<Value> size = source_size(e, bytes);
  const Pointer to = pointer_of(e, e.operand(0), Space::shared);
  const std::vector<Value> words = emit_load(e, pointer_of(e, e.operand(1), Space::global), site);
  if (size) {
    e.wrap_last_op([](const Op& op, Warp& warp) { load_prefixes(op, warp, op.detail->inner); });
    e.on_tainted([](const Op& op, Warp& warp) { load_prefixes(op, warp, careful_load); });
    e.last_op().detail->inputs.push_back(size->id);
  }
  emit_store(e, to, site, words);
  e.emit(begin_flight, {to.base}, {}, e.last_op().mode);
}

void lower_commit(Emitter& e) { e.emit(commit_copies, {}, {}); }
void lower_wait_for_group(Emitter& e) { e.emit(wait_for_copies, {}, {}, literal_operand(e, 0)); }

void lower_wait_for_all(Emitter& e) {
  lower_commit(e);
  e.emit(wait_for_copies, {}, {}, 0);
}

void lower_arrival_of_copies(Emitter& e) {
  lower_wait_for_all(e);
  emit_arrival_of_copies(e);
}

}  // namespace

Rules async_copy_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {Opcode::cp_async, lower_copy},
      {Opcode::cp_commit, lower_commit},
      {Opcode::cp_wait, lower_wait_for_group},
      {Opcode::cp_wait_all, lower_wait_for_all},
      {Opcode::cp_arrive, lower_arrival_of_copies},
  });
  return kRules;
}

}  // namespace gpulab::sim
