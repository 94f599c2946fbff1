#include "sim/engine/cluster.h"

#include <algorithm>
#include <ranges>

#include "sim/engine/warp_scheduler.h"

namespace gpulab::sim {
namespace {

// It is kept with the first block's barriers, under what is neither a number nor an address.
constexpr Address kClusterBarrier = ~Address{0};

std::uint64_t index_of(Dim3 position, Dim3 size) {
  return position.x + std::uint64_t{size.x} * (position.y + std::uint64_t{size.y} * position.z);
}

}  // namespace

std::uint64_t block_by_cluster(const Launch& launch, std::uint64_t n) {
  const Dim3 size = launch.cluster.value_or(Dim3{});
  const Dim3 cluster = launch.clusters().position_of(n / size.count());
  const Dim3 within = size.position_of(n % size.count());
  return index_of(
      {cluster.x * size.x + within.x, cluster.y * size.y + within.y, cluster.z * size.z + within.z},
      launch.grid);
}

unsigned rank_in_cluster(const Launch& launch, Dim3 block) {
  const Dim3 size = launch.cluster.value_or(Dim3{});
  return index_of({block.x % size.x, block.y % size.y, block.z % size.z}, size);
}

Resolved resolve(Block& block, Address address) {
  if (block.cluster == nullptr || window_of(address) != kSharedWindow) return {&block, address};
  const std::vector<Block*>& blocks = block.cluster->blocks();
  const std::size_t place = stretch_of(address) / block.shared.size();
  if (place == 0 || place > blocks.size()) return {&block, address};
  return {blocks[place - 1], address - (place * block.shared.size() << kStretchBits)};
}

Cluster::Cluster(std::vector<Block*> blocks)
    : blocks_(std::move(blocks)), members_(blocks_.size()) {
  for (Block* block : blocks_) block->cluster = this;
}

bool Cluster::is_finished() const {
  return std::ranges::all_of(blocks_, [](const Block* block) { return block->live == 0; });
}

Cluster::Member& Cluster::member(const Block& block) {
  return members_[std::ranges::find(blocks_, &block) - blocks_.begin()];
}

std::uint32_t Cluster::map(const Block& from, std::uint32_t address, unsigned rank) const {
  const std::uint32_t span = from.shared.size() << kStretchBits;
  return address % span + (blocks_[rank] == &from ? 0 : (rank + 1) * span);
}

// A flag in global memory could also tell that a block has started, or keep it from ending. So
// those that have looked at one get the benefit of the doubt.
bool Cluster::check_presence(const Block& owner, Warp& visitor, unsigned lane,
                             const ThreadAt& thread) {
  Worker& worker = visitor.worker;
  const bool is_early = !has_met_ && !visitor.block->watched.order.has_observed;
  if ((is_early || owner.live == 0) && worker.is_first(this, 0)) {
    worker.report(thread, fault::AbsentBlock{owner.index(), is_early});
  }
  // Whoever waits for an mbarrier waits for the arrivals and the copies that it counts.
  const ir::Pipe pipe = facts_of(thread.instruction->opcode).pipe;
  if ((pipe == ir::Pipe::load || pipe == ir::Pipe::store || pipe == ir::Pipe::atomic) &&
      !thread.instruction->has(ir::Modifier::complete_tx)) {
    member(owner).visits[&visitor] = {thread, worker.events.epoch_of(visitor.order, lane)};
  }
  return owner.live != 0;
}

void Cluster::block_ends(const Block& block) {
  Worker& worker = block.worker;
  if (block.watched.order.has_observed) return;
  std::optional<Visit> first;
  for (const Visit& visit : std::views::values(member(block).visits)) {
    if (worker.events.has_waited_for(block.watched, visit.epoch)) continue;
    if (!first || visit.epoch < first->epoch) first = visit;
  }
  if (first && worker.is_first(this, 0)) {
    worker.report(first->thread, fault::AbsentBlock{block.index(), false});
  }
}

void Cluster::arrive(Warp& warp, bool also_waits) {
  warp.worker.events.arrive(warp.order, warp.launched, blocks_.front()->watched, kClusterBarrier);
  Member& own = member(*warp.block);
  own.arrived |= lane_bit(warp.index);
  own.may_pass &= ~lane_bit(warp.index);
  all_wait_at_once_ &= also_waits;
  wake(warp, Group::at_barrier);
  complete_if_all_have_arrived();
}

void Cluster::wait(Warp& warp) {
  Member& own = member(*warp.block);
  if (has_lane(own.may_pass, warp.index)) return pass(warp);
  own.waiting |= lane_bit(warp.index);
}

void Cluster::pass(Warp& warp) {
  Member& own = member(*warp.block);
  own.may_pass &= ~lane_bit(warp.index);
  own.waiting &= ~lane_bit(warp.index);
  warp.worker.events.pass(warp.order, warp.launched, blocks_.front()->watched, kClusterBarrier);
  wake(warp, Group::at_barrier);
}

void Cluster::complete_if_all_have_arrived() {
  for (const auto& [block, own] : std::views::zip(blocks_, members_)) {
    if ((block->live & ~own.arrived) != 0) return;
  }
  if (std::ranges::none_of(members_, [](const Member& own) { return own.arrived != 0; })) return;
  Events& events = blocks_.front()->worker.events;
  events.complete(blocks_.front()->watched, kClusterBarrier);
  has_met_ = true;
  ++blocks_.front()->worker.changes;
  if (std::exchange(all_wait_at_once_, true)) {
    events.cluster_meets(std::views::transform(blocks_, [](Block* one) { return &one->watched; }) |
                         std::ranges::to<std::vector>());
  }
  for (const auto& [block, own] : std::views::zip(blocks_, members_)) {
    own.may_pass |= std::exchange(own.arrived, 0);
    for (const unsigned index : EachLane{own.waiting & own.may_pass}) pass(block->warps[index]);
  }
}

}  // namespace gpulab::sim
