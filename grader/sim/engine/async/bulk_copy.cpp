// cp.async.bulk and cp.reduce.async.bulk, with or without a tensor map, and their groups.
#include <algorithm>

#include "chip/chip.h"
#include "sim/engine/async/operands.h"
#include "sim/engine/async/tensor_box.h"
#include "sim/engine/cluster.h"
#include "sim/engine/ops/atomics.h"
#include "sim/engine/ops/literal.h"
#include "sim/engine/ops/lowering.h"
#include "sim/engine/ops/memory_access.h"

namespace gpulab::sim {
namespace {

using BadOperand = fault::BadAsyncOperand;

// A copy's op has the generic addresses of its destination, its source and its barrier (or 0);
// a bit for each block of the cluster that it goes to, if it is a multicast; and then its size or
// its coordinates. The address of a tensor is that of its map.
class BulkCopy {
 public:
  BulkCopy(const Op& op, Warp& warp, unsigned lane)
      : op_(op), warp_(warp), lane_(lane), issuer_(warp.at(op, lane)) {}

  void copy_range() const {
    const u32 bytes = number(0);
    if (bytes % kChunkBytes != 0) {
      halt(Stop::misaligned_address, BadOperand{BadOperand::size, bytes, kChunkBytes});
    }
    for (const Address end : {destination(), source()}) require_aligned(end, kChunkBytes);
    require_room(is_load() ? destination() : source(), bytes);
    const Site& site = warp_.worker.program.sites[op_.mode];
    start({.source = {source(), {{source(), 0, bytes}}},
           .destination = {destination(), {{destination(), 0, bytes}}},
           .bytes = bytes,
           .element_bytes = site.element_bytes,
           .reduction = site.combine.of_one != nullptr ? &site.combine : nullptr});
  }

  void copy_box() const {
    constexpr unsigned kBoxAlignment = 128;
    const TensorMap map = read_map(is_load() ? source() : destination());
    const Address shared = is_load() ? destination() : source();
    require_aligned(shared, kBoxAlignment);
    Transfer transfer = (is_load() ? load_of_box : store_of_box)(map, corner_in(map), shared);
    std::optional<Combination> reduction;
    if (issuer_.instruction->opcode == Opcode::bulk_reduce) {
      reduction = combination_of(*issuer_.instruction, type_of(map), map.flushes_subnormals());
      if (!reduction) halt(Stop::illegal_instruction, BadOperand{BadOperand::reduction});
      transfer.reduction = &*reduction;
    }
    start(std::move(transfer));
  }

 private:
  static constexpr std::size_t kCommonInputs = 4;

  Address address(std::size_t i) const { return warp_.value(op_.slots[i], lane_, true); }
  Address destination() const { return address(0); }
  Address source() const { return address(1); }
  u32 number(std::size_t i) const {
    return warp_.lanes<u32>(op_.detail->inputs[kCommonInputs + i])[lane_];
  }
  bool is_load() const { return issuer_.instruction->space == Space::shared; }

  void start(Transfer transfer) const {
    transfer.barrier = address(2);
    if (!issuer_.instruction->has(Modifier::multicast))
      return start_transfer(transfer, op_, warp_, lane_);
    const Cluster& cluster = *warp_.block->cluster;
    for (const unsigned rank : EachLane{warp_.lanes<u32>(op_.slots[3])[lane_]}) {
      if (rank >= cluster.blocks().size())
        halt(Stop::illegal_address, fault::Abort{fault::Abort::bad_rank});
      const auto move = [&](Address& shared) {
        shared = kSharedWindow + cluster.map(*warp_.block, shared, rank);
      };
      move(transfer.barrier);
      move(transfer.destination.object);
      for (Transfer::Part& part : transfer.destination.parts) move(part.address);
      start_transfer(transfer, op_, warp_, lane_);
      transfer.counts_source = false;
    }
  }

  [[noreturn]] void halt(Stop stop, Fault::Facts facts) const {
    warp_.worker.halt(stop, issuer_, std::move(facts));
  }

  Element element(Address address) const {
    return object_at(warp_, issuer_, address, AccessKind::load).element(issuer_);
  }

  void require_aligned(Address address, unsigned bytes) const {
    if (address % bytes == 0) return;
    halt(Stop::misaligned_address, BadOperand{BadOperand::alignment, 0, bytes, element(address)});
  }

  // Smaller overruns are reported as the data moves. This bounds what a copy takes to work out.
  void require_room(Address shared, std::size_t bytes) const {
    if (static_cast<double>(bytes) <= chip().sm_shared_bytes) return;
    halt(Stop::illegal_address, fault::Overrun{element(shared), is_load()});
  }

  TensorMap read_map(Address address) const {
    Worker& worker = warp_.worker;
    Region* const region = worker.find_region(*warp_.block, address);
    TensorMap map{.mark = 0};
    if (region != nullptr && region->space != Space::shared &&
        region->contains(address, sizeof map)) {
      require_aligned(address, TensorMap::kAlignment);
      const Stretch whole{address - region->address, sizeof map};
      AsyncChecks(worker.events, warp_.order, lane_, worker.program.sites[op_.mode].access)
          .check(*region, {&whole, 1}, AccessKind::load);
      std::memcpy(static_cast<void*>(&map), region->data + whole.offset, sizeof map);
    }
    if (map.flaw() != nullptr) halt(Stop::illegal_instruction, BadOperand{BadOperand::tensor_map});
    return map;
  }

  std::vector<i32> corner_in(const TensorMap& map) const {
    std::vector<i32> corner(op_.detail->inputs.size() - kCommonInputs);
    if (corner.size() != map.rank) {
      halt(Stop::illegal_instruction, BadOperand{BadOperand::rank, std::ssize(corner), map.rank});
    }
    for (std::size_t i = 0; i < corner.size(); ++i) {
      corner[i] = static_cast<i32>(number(i));
      const bool splits_chunk = i == 0 && number(i) * map.element_bytes() % kChunkBytes != 0;
      if (splits_chunk || (corner[i] < 0 && !is_load())) {
        halt(Stop::illegal_instruction, BadOperand{BadOperand::coordinate, corner[i]});
      }
    }
    return corner;
  }

  static ir::Type type_of(const TensorMap& map) {
    using Type = TensorMap::Type;
    ir::Type::Kind kind = map.has_floats() ? ir::Type::floating : ir::Type::unsigned_int;
    if (map.type == Type::s32 || map.type == Type::s64) kind = ir::Type::signed_int;
    if (map.type == Type::bf16) kind = ir::Type::bfloat;
    return {kind, static_cast<std::uint8_t>(8 * map.element_bytes())};
  }

  const Op& op_;
  Warp& warp_;
  unsigned lane_;
  ThreadAt issuer_;
};

template <void (BulkCopy::*kCopy)() const>
void copy_for_each_lane(const Op& op, Warp& warp) {
  for (const unsigned lane : EachLane{warp.active}) (BulkCopy(op, warp, lane).*kCopy)();
}

// Calls visit(outbox, lane) for each active lane that has ever copied out of shared memory.
template <class Visit>
void for_each_outbox(Warp& warp, Visit visit) {
  if (warp.block->async_work == nullptr) return;
  auto& outboxes = warp.block->async_work->outboxes;
  for (auto next = outboxes.lower_bound(warp.thread(0));
       next != outboxes.end() && next->first < warp.thread(kWarpSize); ++next) {
    const unsigned lane = next->first % kWarpSize;
    if (has_lane(warp.active, lane)) visit(next->second, lane);
  }
}

void commit_bulk_group(const Op& /*op*/, Warp& warp) {
  for_each_outbox(warp, [](Outbox& outbox, unsigned) {
    ++outbox.sources.committed;
    ++outbox.destinations.committed;
  });
}

// Leaves the newest `op.mode` groups in flight.
template <bool kOnlyReads>
void wait_for_bulk_groups(const Op& op, Warp& warp) {
  for_each_outbox(warp, [&](Outbox& outbox, unsigned lane) {
    wait_for_groups(outbox.sources, op.mode, warp, lane);
    if (!kOnlyReads) wait_for_groups(outbox.destinations, op.mode, warp, lane);
  });
}

void fence_proxies(const Op& /*op*/, Warp& warp) {
  async_work_of(*warp.block).proxy_fence = AsyncChecks::tick(warp.worker.events);
}

// A map that is a whole argument starts with its tensor's address. Any other could name any array.
ir::PointerSources::Set sources_of_tensor(Emitter& e, ir::PointerSources::Set of_map) {
  const auto& sources = e.code().pointers.all();
  for (std::size_t i = 0; of_map != ir::PointerSources::kAnywhere && i < sources.size(); ++i) {
    const auto place = e.frame().find(sources[i].name);
    const bool is_map = place && place->part == FrameLayout::kernel_parameters &&
                        place->extent.size == TensorMap::kBytes &&
                        place->extent.offset % TensorMap::kAlignment == 0;
    if ((of_map >> i & 1) != 0 && !is_map) return ir::PointerSources::kAnywhere;
  }
  return of_map;
}

void note_global_usage(Emitter& e, bool is_tensor) {
  const ir::Instruction& copy = e.instruction();
  const bool loads = copy.source_space == Space::global;
  if (!loads && copy.space != Space::global) return;
  auto sources = loads ? e.code().pointers.of_read(copy) : e.code().pointers.of(copy);
  if (is_tensor) sources = sources_of_tensor(e, sources);
  const Usage store{.stores = true, .narrowest_write = kChunkBytes};
  e.draft().usage[sources].include(loads ? Usage{.loads = true} : store);
}

void lower_bulk_copy(Emitter& e) {
  const ir::Instruction& copy = e.instruction();
  const bool is_tensor = e.has(Modifier::tensor);
  const bool is_load = copy.space == Space::shared;
  e.has(Modifier::shared_cluster);
  if (!e.has(is_load ? Modifier::complete_tx : Modifier::bulk_group)) e.refuse();
  const std::size_t barrier = is_tensor ? 2 : 3;
  std::vector<Value> inputs{
      generic_address(e, 0, copy.space), generic_address(e, 1, copy.source_space),
      is_load ? generic_address(e, barrier, Space::shared) : e.constant(0, true),
      e.has(Modifier::multicast) ? e.read(barrier + 1, {ir::Type::bits, 16}) : e.constant(0)};
  Site site{.element_bytes = 1};
  if (is_tensor) {
    e.has(Modifier::tile);
    e.which({Modifier::d1, Modifier::d2, Modifier::d3, Modifier::d4, Modifier::d5});
    const std::vector<ir::Operand>& parts = e.operand(is_load ? 1 : 0).parts;
    if (parts.size() != 2) e.refuse();
    for (const ir::Operand& coordinate : parts[1].parts) inputs.push_back(e.read(coordinate, kB32));
  } else {
    inputs.push_back(e.read(2, kB32));
  }
  if (e.is(Opcode::bulk_reduce) && is_tensor) {
    // The map has the type.
    e.which({Modifier::add, Modifier::min, Modifier::max, Modifier::inc, Modifier::dec,
             Modifier::and_, Modifier::or_, Modifier::xor_});
  } else if (e.is(Opcode::bulk_reduce)) {
    site = {.element_bytes = e.type().bytes(), .combine = named_combination(e, false)};
  }
  note_global_usage(e, is_tensor);
  e.emit(is_tensor ? copy_for_each_lane<&BulkCopy::copy_box>
                   : copy_for_each_lane<&BulkCopy::copy_range>,
         inputs, {}, e.add_site(std::move(site)));
  e.on_tainted(halt_at_suspect_operand);
}

void lower_bulk_commit(Emitter& e) { e.emit(commit_bulk_group, {}, {}); }

void lower_bulk_wait(Emitter& e) {
  e.emit(e.has(Modifier::read) ? wait_for_bulk_groups<true> : wait_for_bulk_groups<false>, {}, {},
         literal_operand(e, 0));
}

// A prefetch changes only what a cache holds, and never faults.
void lower_bulk_prefetch(Emitter& e) {
  e.has(Modifier::tensor);
  e.has(Modifier::tile);
  e.which({Modifier::d1, Modifier::d2, Modifier::d3, Modifier::d4, Modifier::d5});
}

void lower_proxy_fence(Emitter& e) {
  e.has(Modifier::shared_cluster);
  if (e.has(Modifier::async) && e.instruction().space != Space::global) {
    e.emit(fence_proxies, {}, {});
  } else if (!e.which({Modifier::async, Modifier::alias, Modifier::tensormap})) {
    e.refuse();
  }
}

}  // namespace

void emit_end_of_bulk_copies(Emitter& e) {
  const auto copies_out = [](const ir::Analysis& code) {
    return std::ranges::any_of(code.function.instructions, [](const ir::Instruction& one) {
      return one.has(Modifier::bulk_group);
    });
  };
  if (std::ranges::none_of(e.draft().program.analyses, copies_out)) return;
  e.emit(commit_bulk_group, {}, {});
  e.emit(wait_for_bulk_groups<false>, {}, {}, 0);
}

Rules bulk_copy_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {Opcode::bulk_copy, lower_bulk_copy},
      {Opcode::bulk_reduce, lower_bulk_copy},
      {Opcode::bulk_commit, lower_bulk_commit},
      {Opcode::bulk_wait, lower_bulk_wait},
      {Opcode::bulk_prefetch, lower_bulk_prefetch},
      {Opcode::fence_proxy, lower_proxy_fence},
  });
  return kRules;
}

}  // namespace gpulab::sim
