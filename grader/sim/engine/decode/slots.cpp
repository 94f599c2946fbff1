// Gives every value a place in the register file. Values that live within one basic block share a
// few scratch slots, which keeps a warp's working set in the first-level cache.
#include <algorithm>
#include <array>
#include <span>

#include "sim/engine/decode/draft.h"
#include "sim/engine/worker.h"

namespace gpulab::sim {
namespace {

constexpr Slot kLargestRegisterFile = Slot{8} << 20;

Slot slot_bytes(bool wide) { return wide ? 2 * kRowBytes : kRowBytes; }

void shadow_never_assigned(const Op& op, Warp& warp) {
  if (!warp.worker.checking) return;
  for (const Slot slot : op.detail->outputs) {
    for (const unsigned lane : EachLane{warp.active}) warp.shadows.set(slot, lane, kNeverAssigned);
  }
}

// Calls visit(op) for the block's ops and then its control op.
template <class Visit>
void for_each_op(BasicBlock& block, Visit visit) {
  for (Op& op : block.ops) visit(op);
  visit(block.control);
}

class SlotAssigner {
 public:
  explicit SlotAssigner(Draft& draft)
      : draft_(draft), program_(draft.program), lives_(draft.values.size()) {}

  void assign() {
    for (BlockIndex block = 0; block < program_.blocks.size(); ++block) survey(block);
    for (BasicBlock& block : program_.blocks) assign_scratch(block);
    program_.scratch_bytes = end_;
    for (std::size_t id = 0; id < lives_.size(); ++id) {
      if (const auto preset = draft_.values[id].preset; preset && lives_[id].last_use != nullptr) {
        used_presets_.push_back(program_.presets[*preset]);
        used_presets_.back().slot = lives_[id].slot = take(draft_.values[id].wide);
      }
    }
    std::stable_partition(used_presets_.begin(), used_presets_.end(), [](const Preset& preset) {
      return preset.kind == Preset::special_of_block;
    });
    program_.presets = std::move(used_presets_);
    for (Routine& routine : program_.routines) assign_lasting(routine);
    program_.register_bytes = end_;
    for (BasicBlock& block : program_.blocks) block.strip = strip_of(block);
    for (BasicBlock& block : program_.blocks) for_each_op(block, [&](Op& op) { rewrite(op); });
  }

 private:
  struct Life {
    const Op* last_use = nullptr;
    BlockIndex block = 0;
    bool lasting = false;  // beyond one pass through one basic block
    bool placed = false;
    Slot slot = 0;
  };

  void survey(BlockIndex index) {
    BasicBlock& block = program_.blocks[index];
    for_each_op(block, [&](Op& op) {
      const auto note = [&](Slot id, bool reads) {
        Life& life = lives_[id];
        const bool first = life.last_use == nullptr;
        life.lasting |= &op == &block.control || (first ? reads : life.block != index);
        life.last_use = &op;
        life.block = index;
      };
      for (Slot& input : op.detail->inputs) {
        if (const auto alias = draft_.values[input].alias) input = alias->id;
        note(input, true);
      }
      for (const Slot output : op.detail->outputs) note(output, false);
    });
  }

  Slot take(bool wide) {
    if (end_ > kLargestRegisterFile) throw Unsupported("a kernel has too many live values");
    return std::exchange(end_, end_ + slot_bytes(wide));
  }

  void assign_scratch(const BasicBlock& block) {
    for (const Op& op : block.ops) {
      for (const Slot output : op.detail->outputs) {
        Life& life = lives_[output];
        if (life.lasting || std::exchange(life.placed, true)) continue;
        const bool wide = draft_.values[output].wide;
        if (free_[wide].empty()) free_[wide].push_back(take(wide));
        life.slot = free_[wide].back();
        free_[wide].pop_back();
      }
      for (const auto* operands : {&op.detail->inputs, &op.detail->outputs}) {
        for (const Slot id : *operands) {
          Life& life = lives_[id];
          if (life.lasting || life.last_use != &op) continue;
          free_[draft_.values[id].wide].push_back(life.slot);
          life.last_use = nullptr;
        }
      }
    }
  }

  void assign_lasting(Routine& routine) {
    std::vector<Slot> own;
    for (Slot id = 0; id < lives_.size(); ++id) {
      const Life& life = lives_[id];
      if (life.lasting && !draft_.values[id].preset && life.block >= routine.entry &&
          life.block < routine.end) {
        own.push_back(id);
      }
    }
    routine.first_slot = end_;
    for (const bool wide : {false, true}) {
      routine.first_wide_slot = end_;
      for (const Slot id : own) {
        if (draft_.values[id].wide == wide) lives_[id].slot = take(wide);
      }
    }
    routine.end_slot = end_;

    std::vector<Slot> unassigned = find_read_before_written(routine, own);
    if (unassigned.empty()) return;
    BasicBlock& entry = program_.blocks[routine.entry];
    auto detail = std::make_unique<OpDetail>(OpDetail{
        .instruction = entry.control.detail->instruction, .outputs = std::move(unassigned)});
    entry.ops.insert(entry.ops.begin(),
                     {.run = shadow_never_assigned, .detail = std::move(detail)});
  }

  // Those of `ids` that some path reads before writing them.
  std::vector<Slot> find_read_before_written(const Routine& routine, const std::vector<Slot>& ids) {
    using Bits = std::vector<std::uint64_t>;
    std::unordered_map<Slot, std::size_t> bit_of;
    for (const Slot id : ids) bit_of.emplace(id, bit_of.size());
    std::vector<Bits> unwritten(routine.end - routine.entry, Bits(ids.size() / 64 + 1));
    std::fill(unwritten[0].begin(), unwritten[0].end(), ~std::uint64_t{0});
    std::set<Slot> found;
    for (std::set<BlockIndex> work{routine.entry}; !work.empty();) {
      const BlockIndex index = work.extract(work.begin()).value();
      Bits now = unwritten[index - routine.entry];
      for_each_op(program_.blocks[index], [&](const Op& op) {
        for (const Slot id : op.detail->inputs) {
          const auto bit = bit_of.find(id);
          if (bit != bit_of.end() && (now[bit->second / 64] >> bit->second % 64 & 1) != 0)
            found.insert(id);
        }
        for (const Slot id : op.detail->outputs) {
          const auto bit = bit_of.find(id);
          if (bit != bit_of.end()) now[bit->second / 64] &= ~(std::uint64_t{1} << bit->second % 64);
        }
      });
      for (const BlockIndex* next : program_.blocks[index].successors()) {
        Bits& theirs = unwritten[*next - routine.entry];
        for (std::size_t i = 0; i < now.size(); ++i) {
          if ((now[i] & ~theirs[i]) != 0) work.insert(*next);
          theirs[i] |= now[i];
        }
      }
    }
    return {found.begin(), found.end()};
  }

  bool is_uniform(Slot id) const { return draft_.values[id].is_uniform; }

  std::uint32_t strip_of(const BasicBlock& block) const {
    constexpr std::uint32_t kCacheForRegisters = 20 << 10;
    std::set<Slot> used;
    std::uint32_t bytes = kRowBytes;
    for (const Op& op : block.ops) {
      for (const auto* operands : {&op.detail->inputs, &op.detail->outputs}) {
        for (const Slot id : *operands) {
          if (op.detail->purity == Purity::pure && is_uniform(id)) continue;
          if (used.insert(lives_[id].slot).second) bytes += slot_bytes(draft_.values[id].wide);
        }
      }
    }
    return std::max(kCacheForRegisters / bytes, 1U);
  }

  void rewrite(Op& op) const {
    OpDetail& detail = *op.detail;
    const bool scratch_only = std::none_of(detail.outputs.begin(), detail.outputs.end(),
                                           [&](Slot id) { return lives_[id].lasting; });
    op.free_lanes = scratch_only ? kAllLanes : 0;
    for (std::size_t i = 0; i < std::min(detail.inputs.size(), op.slots.size()); ++i) {
      op.uniform_inputs |= std::uint32_t{is_uniform(detail.inputs[i])} << i;
    }
    std::size_t count = 0;
    for (auto* operands : {&detail.inputs, &detail.outputs}) {
      for (Slot& operand : *operands) {
        operand = lives_[operand].slot;
        if (count < op.slots.size()) op.slots[count++] = operand;
      }
    }
    for (Op& load : detail.bundled) rewrite(load);
  }

  Draft& draft_;
  Program& program_;
  std::vector<Life> lives_;
  std::array<std::vector<Slot>, 2> free_;  // narrow, wide
  std::vector<Preset> used_presets_;
  Slot end_ = kFirstSlot;
};

}  // namespace

void assign_slots(Draft& draft) { SlotAssigner(draft).assign(); }

}  // namespace gpulab::sim
