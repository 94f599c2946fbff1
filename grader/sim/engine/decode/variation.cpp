// Finds the values that are alike in all the threads of a block, or in one thread of all the
// blocks.
#include <algorithm>
#include <ranges>

#include "sim/engine/decode/draft.h"

namespace gpulab::sim {
namespace {

// What a value may differ with, a bit for each.
using Variation = std::uint8_t;
constexpr Variation kByThread = 1;
constexpr Variation kByBlock = 2;
constexpr Variation kByTime = 4;  // it has several writers, as a loop's counter has
constexpr Variation kByAnything = kByThread | kByBlock | kByTime;

class Variations {
 public:
  explicit Variations(const Draft& draft) : draft_(draft), by_value_(draft.values.size()) {
    seed();
    // Definitions mostly come before uses, so this ends in a pass or two for each level of loops.
    constexpr int kMostPasses = 32;
    for (int pass = 0; propagate(); ++pass) {
      if (pass == kMostPasses) std::ranges::fill(by_value_, kByAnything);
    }
  }

  Variation of(Slot id) const { return by_value_[draft_.values[id].alias.value_or(Value{id}).id]; }

 private:
  void seed() {
    std::vector<bool> is_written(by_value_.size());
    const auto note_writes = [&](const Op& op) {
      for (const Slot output : op.detail->outputs) {
        if (op.detail->purity != Purity::pure) by_value_[output] = kByAnything;
        if (is_written[output]) by_value_[output] |= kByTime;
        is_written[output] = true;
      }
    };
    for (const BasicBlock& block : draft_.program.blocks) {
      std::ranges::for_each(block.ops, note_writes);
      note_writes(block.control);
    }
    for (const auto& [id, value] : std::views::enumerate(draft_.values)) {
      if (!value.preset) {
        if (!is_written[id]) by_value_[id] = kByAnything;
        continue;
      }
      const Preset::Kind kind = draft_.program.presets[*value.preset].kind;
      if (kind == Preset::special) by_value_[id] = kByThread;
      if (kind == Preset::special_of_block) by_value_[id] = kByBlock;
    }
  }

  bool propagate() {
    bool has_changed = false;
    for (const BasicBlock& block : draft_.program.blocks) {
      for (const Op& op : block.ops) {
        if (op.detail->purity != Purity::pure) continue;
        Variation& result = by_value_[op.detail->outputs[0]];
        const Variation before = result;
        for (const Slot input : op.detail->inputs) result |= of(input);
        has_changed |= result != before;
      }
    }
    return has_changed;
  }

  const Draft& draft_;
  std::vector<Variation> by_value_;
};

}  // namespace

void note_variation(Draft& draft) {
  const Variations variations(draft);
  const std::vector<std::uint32_t> readers = count_readers(draft);
  for (BasicBlock& block : draft.program.blocks) {
    for (const Op& op : block.ops) {
      const OpDetail& detail = *op.detail;
      if (detail.purity == Purity::pure) {
        const Variation result = variations.of(detail.outputs[0]);
        block.changes_counter |= (result & (kByThread | kByTime)) == kByTime;
      } else if (detail.purity == Purity::plain_load || detail.is_store) {
        draft.program.sites[op.mode].has_fixed_address =
            (variations.of(detail.inputs[0]) & ~kByThread) == 0;
      }
    }
    if (block.exit != Exit::branch) continue;
    const Slot condition = block.ops.back().detail->inputs[0];
    if ((variations.of(condition) & kByThread) != 0) continue;
    const bool is_made_just_before =
        block.ops.size() > 1 &&
        std::ranges::contains(block.ops.end()[-2].detail->outputs, condition);
    block.uniform_test_ops = is_made_just_before && readers[condition] == 1 ? 2 : 1;
  }
}

}  // namespace gpulab::sim
