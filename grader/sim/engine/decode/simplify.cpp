// Passes that leave a program with less to do, and change nothing that it computes or reports.
#include <algorithm>
#include <ranges>

#include "sim/engine/decode/draft.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kFurthestStore = 64;

bool stores_over(const Program& program, const Op& store, const Op& load) {
  if (!store.detail->is_store || store.detail->inputs[0] != load.detail->inputs[0]) return false;
  const Site& written = program.sites[store.mode];
  const Site& read = program.sites[load.mode];
  return written.offset == read.offset && written.indexing == read.indexing &&
         written.lane_bytes() == read.lane_bytes();
}

}  // namespace

std::vector<std::uint32_t> count_readers(const Draft& draft) {
  std::vector<std::uint32_t> readers(draft.values.size());
  for (const BasicBlock& block : draft.program.blocks) {
    for (const Slot input : block.control.detail->inputs) ++readers[input];
    for (const Op& op : block.ops) {
      for (const Slot input : op.detail->inputs) ++readers[input];
    }
  }
  return readers;
}

void drop_unused_ops(Draft& draft) {
  std::vector<std::uint32_t> readers = count_readers(draft);
  for (BasicBlock& block : std::views::reverse(draft.program.blocks)) {
    for (Op& op : std::views::reverse(block.ops)) {
      if (op.detail->purity != Purity::pure || readers[op.detail->outputs[0]] != 0) continue;
      for (const Slot input : op.detail->inputs) --readers[input];
      op.detail = nullptr;
    }
    std::erase_if(block.ops, [](const Op& op) { return op.detail == nullptr; });
  }
}

void find_overwritten_loads(Program& program) {
  for (const BasicBlock& block : program.blocks) {
    for (const auto& [index, load] : std::views::enumerate(block.ops)) {
      if (load.detail->purity != Purity::plain_load) continue;
      const Slot address = load.detail->inputs[0];
      for (const Op& op : block.ops | std::views::drop(index) | std::views::take(kFurthestStore)) {
        if (stores_over(program, op, load)) program.sites[load.mode].is_overwritten = true;
        const bool may_synchronise = op.detail->purity == Purity::other && !op.detail->is_store;
        if (may_synchronise || std::ranges::contains(op.detail->outputs, address)) break;
      }
    }
  }
}

}  // namespace gpulab::sim
