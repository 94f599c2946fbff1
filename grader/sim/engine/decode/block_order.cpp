// Orders basic blocks so that a warp that always runs its lowest block first reconverges as the
// chip does: every block after all that lead to it, loops kept whole, and callees before callers.
#include <algorithm>
#include <limits>
#include <map>

#include "sim/engine/decode/draft.h"

namespace gpulab::sim {
namespace {

constexpr std::uint32_t kUnreached = std::numeric_limits<std::uint32_t>::max();

void skip_empty_blocks(std::vector<BasicBlock>& blocks) {
  for (BasicBlock& block : blocks) {
    for (BlockIndex* target : block.successors()) {
      // Every cycle holds a branch instruction, so this ends.
      while (blocks[*target].exit == Exit::jump && blocks[*target].ops.empty() &&
             blocks[*target].instructions.empty()) {
        *target = blocks[*target].next;
      }
    }
  }
}

class RoutineOrder {
 public:
  RoutineOrder(std::vector<BasicBlock>& blocks, BlockIndex entry) : blocks_(blocks) {
    rank_blocks(entry);
    std::vector<BlockIndex> headers;
    for (const BlockIndex block : order_) {
      if (!back_edges_into(block).empty()) headers.push_back(block);
    }
    for (const BlockIndex header : headers) enclose_loop(header);
    for (const BlockIndex block : order_) nodes_[block].key.push_back(nodes_[block].rank);
    for (const BlockIndex header : headers) join_back_edges(header);
    std::sort(order_.begin(), order_.end(),
              [&](BlockIndex a, BlockIndex b) { return nodes_[a].key < nodes_[b].key; });
  }

  const std::vector<BlockIndex>& order() const { return order_; }

 private:
  struct Node {
    std::uint32_t rank = kUnreached;  // in reverse postorder
    std::vector<BlockIndex> predecessors;
    std::vector<std::uint32_t>
        key;  // the ranks of its loops' headers, outermost first, then its own
  };

  void rank_blocks(BlockIndex entry) {
    std::vector<std::pair<BlockIndex, std::size_t>> path{{entry, 0}};
    nodes_[entry];
    while (!path.empty()) {
      const BlockIndex block = path.back().first;
      const std::vector<BlockIndex*> successors = blocks_[block].successors();
      if (path.back().second == successors.size()) {
        order_.push_back(block);
        path.pop_back();
        continue;
      }
      const BlockIndex next = *successors[path.back().second++];
      if (!nodes_.contains(next)) path.emplace_back(next, 0);
      nodes_[next].predecessors.push_back(block);
    }
    std::reverse(order_.begin(), order_.end());
    for (std::uint32_t rank = 0; rank < order_.size(); ++rank) nodes_[order_[rank]].rank = rank;
  }

  std::vector<BlockIndex> back_edges_into(BlockIndex header) {
    std::vector<BlockIndex> latches = nodes_[header].predecessors;
    std::erase_if(latches,
                  [&](BlockIndex from) { return nodes_[from].rank < nodes_[header].rank; });
    return latches;
  }

  void enclose_loop(BlockIndex header) {
    const std::uint32_t rank = nodes_[header].rank;
    nodes_[header].key.push_back(rank);
    for (std::vector<BlockIndex> work = back_edges_into(header); !work.empty();) {
      Node& node = nodes_[work.back()];
      work.pop_back();
      if (node.rank < rank || (!node.key.empty() && node.key.back() == rank)) continue;
      node.key.push_back(rank);
      work.insert(work.end(), node.predecessors.begin(), node.predecessors.end());
    }
  }

  // Lanes that `continue` early must wait for the rest of the iteration, not start the next.
  void join_back_edges(BlockIndex header) {
    const std::vector<BlockIndex> latches = back_edges_into(header);
    if (latches.size() < 2) return;
    const auto joint = static_cast<BlockIndex>(blocks_.size());
    blocks_.push_back({.next = header, .control = {.detail = std::make_unique<OpDetail>()}});
    blocks_.back().control.detail->instruction = blocks_[header].control.detail->instruction;
    for (const BlockIndex latch : latches) {
      for (BlockIndex* target : blocks_[latch].successors()) {
        if (*target == header) *target = joint;
      }
    }
    nodes_[joint].key = nodes_[header].key;
    nodes_[joint].key.back() = kUnreached;
    order_.push_back(joint);
  }

  std::vector<BasicBlock>& blocks_;
  std::unordered_map<BlockIndex, Node> nodes_;
  std::vector<BlockIndex> order_;
};

}  // namespace

void order_blocks(Program& program) {
  skip_empty_blocks(program.blocks);
  std::vector<BlockIndex> order;
  for (auto routine = program.routines.rbegin(); routine != program.routines.rend(); ++routine) {
    const RoutineOrder own(program.blocks, routine->entry);
    routine->entry = order.size();
    order.insert(order.end(), own.order().begin(), own.order().end());
    routine->end = order.size();
  }

  std::vector<BlockIndex> position(program.blocks.size());
  std::vector<BasicBlock> ordered;
  for (const BlockIndex block : order) {
    position[block] = ordered.size();
    ordered.push_back(std::move(program.blocks[block]));
  }
  for (BasicBlock& block : ordered) {
    for (BlockIndex* target : block.successors()) *target = position[*target];
    block.weight = block.instructions.size();
  }
  for (Site& site : program.sites) site.block = position[site.block];
  program.blocks = std::move(ordered);
}

}  // namespace gpulab::sim
