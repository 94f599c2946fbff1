// Orders basic blocks so that a warp that always runs its lowest block first reconverges as the
// chip does: every block after all that lead to it, loops kept whole, and callees before callers.
#include <algorithm>
#include <limits>
#include <ranges>
#include <set>

#include "sim/engine/decode/draft.h"
#include "sim/ir/loops.h"

namespace gpulab::sim {
namespace {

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

// Makes a block through which all of a loop's back edges go. Lanes that `continue` early wait
// there for the rest of the pass, and in a spin loop for a change.
BlockIndex join_back_edges(std::vector<BasicBlock>& blocks, BlockIndex header,
                           const std::vector<BlockIndex>& latches, bool spins) {
  const auto joint = static_cast<BlockIndex>(blocks.size());
  blocks.push_back({.exit = spins ? Exit::wait : Exit::jump,
                    .next = header,
                    .control = {.detail = std::make_unique<OpDetail>()}});
  blocks.back().control.detail->instruction = blocks[latches.front()].control.detail->instruction;
  for (const BlockIndex latch : latches) {
    for (BlockIndex* target : blocks[latch].successors()) {
      if (*target == header) *target = joint;
    }
  }
  return joint;
}

std::vector<BlockIndex> order_routine(Program& program, BlockIndex entry) {
  std::vector<BasicBlock>& blocks = program.blocks;
  const ir::Loops loops(entry, [&](BlockIndex block) {
    std::vector<BlockIndex> successors;
    for (const BlockIndex* next : blocks[block].successors()) successors.push_back(*next);
    return successors;
  });
  std::set<BlockIndex> spin_loops;
  for (const Site& site : program.sites) {
    if (site.spins && !loops.around(site.block).empty())
      spin_loops.insert(loops.around(site.block).back());
  }

  // A block's key is the ranks of its loops' headers, outermost first, and then its own.
  std::vector<std::pair<std::vector<std::uint32_t>, BlockIndex>> keyed;
  for (const BlockIndex block : loops.order()) {
    std::vector<std::uint32_t> key;
    for (const BlockIndex header : loops.around(block)) key.push_back(loops.rank(header));
    key.push_back(loops.rank(block));
    keyed.emplace_back(key, block);
    const std::vector<BlockIndex> latches = loops.latches(block);
    if (latches.size() < 2 && !spin_loops.contains(block)) continue;
    key.back() = std::numeric_limits<std::uint32_t>::max();
    keyed.emplace_back(key, join_back_edges(blocks, block, latches, spin_loops.contains(block)));
  }
  std::ranges::sort(keyed);
  return std::views::values(keyed) | std::ranges::to<std::vector>();
}

}  // namespace

void order_blocks(Program& program) {
  skip_empty_blocks(program.blocks);
  std::vector<BlockIndex> order;
  for (Routine& routine : std::views::reverse(program.routines)) {
    const std::vector<BlockIndex> own = order_routine(program, routine.entry);
    routine.entry = order.size();
    order.append_range(own);
    routine.end = order.size();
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
