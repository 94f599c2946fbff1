// Constant propagation from a lane's present registers. Whatever comes from memory, the clock or
// another thread is unknown, and so is a register that can reach a place with two values. If the
// branches that are still known leave no path to an exit, there is none. The one word of memory
// that is known is a polled flag in an array to which the kernel has no store.
#include "sim/engine/endless.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <set>

#include "sim/engine/waiting.h"

namespace gpulab::sim {
namespace {

using Known = std::optional<std::uint64_t>;
// The registers that may differ from the present ones.
using Changes = std::map<Slot, Known>;

// Makes unknown what differs between the two. True if `known` has lost anything.
bool forget_differences(Changes& known, const Changes& other) {
  bool has_lost = false;
  for (auto& [slot, value] : known) {
    const auto theirs = other.find(slot);
    if (!value || (theirs != other.end() && theirs->second == value)) continue;
    value.reset();
    has_lost = true;
  }
  for (const auto& [slot, value] : other) has_lost |= known.try_emplace(slot).second;
  return has_lost;
}

class ConstantPropagation {
 public:
  ConstantPropagation(const Warp& warp, unsigned lane)
      : warp_(warp),
        lane_(lane),
        program_(warp.worker.program),
        registers_(warp.registers.size() / kRowBytes),
        calculator_(warp.worker, *warp.block, warp.index,
                    std::as_writable_bytes(std::span(registers_))) {}

  Endlessness find_endless_loop(BlockIndex start) {
    arrive(start, {});
    while (!unsettled_.empty()) {
      if (!follow(unsettled_.extract(unsettled_.begin()).value())) return {};
    }
    return {program_.blocks[last_to_jump_back_].control.detail->instruction, has_polled_};
  }

 private:
  // False if the thread may get out here.
  bool follow(BlockIndex at) {
    const BasicBlock& block = program_.blocks[at];
    if (block.exit == Exit::stop || block.exit == Exit::call || block.exit == Exit::leave ||
        std::ranges::any_of(block.ops, [](const Op& op) { return op.detail->is_refusal; })) {
      return false;
    }
    Changes changes = entries_.at(at);
    for (const Op& op : block.ops) apply(op, changes);
    apply(block.control, changes);
    const Known is_taken = block.exit == Exit::branch
                               ? read(block.ops.back().detail->inputs.front(), false, changes)
                               : Known(0);
    changes.erase(changes.begin(), changes.lower_bound(program_.scratch_bytes));

    const auto go_to = [&](BlockIndex next) {
      if (next <= at) last_to_jump_back_ = std::max(last_to_jump_back_, at);
      arrive(next, changes);
    };
    if (!is_taken || *is_taken != 0) go_to(block.taken);
    if (!is_taken || *is_taken == 0) go_to(block.next);
    return true;
  }

  void arrive(BlockIndex at, const Changes& changes) {
    const auto [entry, is_new] = entries_.try_emplace(at, changes);
    if (is_new || forget_differences(entry->second, changes)) unsettled_.insert(at);
  }

  void apply(const Op& op, Changes& changes) {
    const OpDetail& detail = *op.detail;
    if (!detail.bundled.empty()) {
      for (const Op& member : detail.bundled) apply(member, changes);
      return;
    }
    if (op.run == note_poll) {
      poll_ = {detail.instruction, unchanging_word(op, changes)};
      return;
    }
    if (poll_.load != nullptr && detail.instruction == poll_.load &&
        detail.purity != Purity::pure && detail.outputs.size() == 1) {
      has_polled_ = has_polled_ || poll_.word.has_value();
      changes[detail.outputs.front()] = std::exchange(poll_, {}).word;
      return;
    }
    const Known result = detail.purity == Purity::pure ? calculate(op, changes) : Known();
    for (const Slot output : detail.outputs) {
      if (result && result == warp_.value(output, lane_, detail.wide_output)) {
        changes.erase(output);
      } else {
        changes[output] = result;
      }
    }
  }

  Known unchanging_word(const Op& poll, const Changes& changes) const {
    const Site& site = program_.sites[poll.mode];
    const Known base = read(poll.slots[0], site.wide_address, changes);
    const unsigned bytes = site.lane_bytes();
    if (!base || poll.detail->instruction->opcode != ir::Opcode::ld ||
        bytes > sizeof(std::uint64_t))
      return {};
    const Address address = *base + site.offset;
    const Worker& worker = warp_.worker;
    const Allocation* const flag = worker.memory.find(address);
    // The host can write to any other kind.
    if (flag == nullptr || flag->freed_at || !flag->contains(address, bytes) ||
        (flag->residence != Residence::device && flag->residence != Residence::global_variable) ||
        LaunchUsage(worker.launch, worker.memory).of(*flag).writes()) {
      return {};
    }
    std::uint64_t word = 0;
    std::memcpy(&word, flag->data + (address - flag->address), bytes);
    const bool may_be_sign_extended = word >> (8 * bytes - 1) != 0;
    return may_be_sign_extended ? Known() : word;
  }

  Known calculate(const Op& op, const Changes& changes) {
    const OpDetail& detail = *op.detail;
    for (std::size_t i = 0; i < detail.inputs.size(); ++i) {
      const Known input = read(detail.inputs[i], (detail.wide_inputs >> i & 1) != 0, changes);
      if (!input) return {};
      // A narrow value spills into the next lane, which nobody reads.
      std::memcpy(calculator_.lanes<std::byte>(detail.inputs[i]), &*input, sizeof *input);
    }
    op.run(op, calculator_);
    return calculator_.value(detail.outputs.front(), 0, detail.wide_output);
  }

  Known read(Slot slot, bool wide, const Changes& changes) const {
    const auto changed = changes.find(slot);
    return changed != changes.end() ? changed->second : warp_.value(slot, lane_, wide);
  }

  const Warp& warp_;
  unsigned lane_;
  const Program& program_;
  std::vector<RegisterRow> registers_;
  Warp calculator_;  // whose first lane works out one op at a time
  std::map<BlockIndex, Changes> entries_;
  std::set<BlockIndex> unsettled_;
  BlockIndex last_to_jump_back_ = 0;
  struct Poll {
    const ir::Instruction* load = nullptr;
    Known word;
  } poll_;  // whose load comes next
  bool has_polled_ = false;
};

}  // namespace

Endlessness find_endless_loop(const Warp& warp, unsigned lane, BlockIndex at) {
  return ConstantPropagation(warp, lane).find_endless_loop(at);
}

}  // namespace gpulab::sim
