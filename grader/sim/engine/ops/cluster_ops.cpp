// The cluster's barrier, and addresses in the shared memory of its other blocks.
#include "sim/engine/barriers.h"
#include "sim/engine/cluster.h"
#include "sim/engine/ops/basics.h"
#include "sim/engine/ops/lowering.h"

namespace gpulab::sim {
namespace {

void lower_cluster_barrier(Emitter& e) {
  const BarrierMode mode =
      e.is(Opcode::cluster_wait) ? BarrierMode::cluster_wait : BarrierMode::cluster_arrive;
  e.end_block(Exit::barrier, nullptr, {e.constant(0), e.constant(0)}, {}, std::to_underlying(mode));
}

void map_to_rank(const Op& op, Warp& warp) {
  Worker& worker = warp.worker;
  const Cluster& cluster = *warp.block->cluster;
  for (const unsigned lane : EachLane{warp.active}) {
    u32 rank = warp.lanes<u32>(op.slots[1])[lane];
    if (rank >= cluster.blocks().size()) {
      if (worker.checking) {
        worker.halt(Stop::illegal_address, warp.at(op, lane), fault::Abort{fault::Abort::bad_rank});
      }
      rank = 0;
    }
    warp.lanes<u32>(op.slots[2])[lane] =
        cluster.map(*warp.block, warp.lanes<u32>(op.slots[0])[lane], rank);
  }
}

void lower_mapping(Emitter& e) {
  const bool is_generic = !e.has(Modifier::shared_cluster);
  const Value mapped = e.draft().fresh(false);
  e.emit(map_to_rank, {resize(e, e.read(1, e.type()), false), e.read(2, kB32)}, {mapped});
  if (e.type().width == 32) return e.write(0, e.type(), mapped);
  const Lanewise widen = scalar([](u32 address, u64 window) { return window + address; });
  e.write(0, e.type(), e.apply(widen, {mapped, e.constant(is_generic ? kSharedWindow : 0, true)}));
}

void find_rank(const Op& op, Warp& warp) {
  for (const unsigned lane : EachLane{warp.active}) {
    const Address address = kSharedWindow + warp.lanes<u32>(op.slots[0])[lane];
    warp.lanes<u32>(op.slots[1])[lane] =
        rank_in_cluster(warp.worker.launch, resolve(*warp.block, address).owner->position);
  }
}

void lower_rank_query(Emitter& e) {
  e.has(Modifier::shared_cluster);
  const Value rank = e.draft().fresh(false);
  e.emit(find_rank, {resize(e, e.read(1, e.type()), false)}, {rank});
  e.write(0, kB32, rank);
}

}  // namespace

Rules cluster_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {Opcode::cluster_arrive, lower_cluster_barrier},
      {Opcode::cluster_wait, lower_cluster_barrier},
      {Opcode::mapa, lower_mapping},
      {Opcode::getctarank, lower_rank_query},
  });
  return kRules;
}

}  // namespace gpulab::sim
