#include "sim/ir/hoisted_loads.h"

#include <algorithm>

namespace gpulab::sim::ir {
namespace {

constexpr std::size_t kFurthestGate = 96;  // instructions after the load

bool ends_straight_code(const Instruction& instruction) {
  return instruction.guard || instruction.does(kChangesFlow | kSynchronises);
}

// The predicate under which the instruction lets a dependent value through, if it is a gate.
template <class Depends>
std::optional<Operand> gate_of(const Instruction& instruction, Depends depends) {
  const auto& operands = instruction.operands;
  const bool selects = instruction.opcode == Opcode::selp && operands.size() == 4;
  const bool joins = (instruction.opcode == Opcode::and_ || instruction.opcode == Opcode::or_) &&
                     instruction.has_type({Type::predicate, 32}) && operands.size() == 3;
  if ((!selects && !joins) || depends(operands[1]) == depends(operands[2])) return std::nullopt;
  Operand keeps = selects ? operands[3] : operands[depends(operands[1]) ? 2 : 1];
  if (depends(keeps)) return std::nullopt;
  keeps.negated ^= selects ? depends(operands[2]) : instruction.opcode == Opcode::or_;
  return keeps;
}

}  // namespace

HoistedLoads::HoistedLoads(const Function& function, const RegisterUses& uses)
    : instructions_(function.instructions), uses_(uses) {
  for (const Instruction& instruction : instructions_) {
    registers_.push_back({instruction.registers_read(), instruction.registers_written()});
  }
  for (std::size_t index = 0; index < instructions_.size(); ++index) {
    if (is_plain_load(instructions_[index])) follow_load(index);
  }
}

std::span<const HoistedLoads::Gate> HoistedLoads::gates_at(const Instruction& instruction) const {
  const auto found = gates_.find(&instruction);
  return found == gates_.end() ? std::span<const Gate>() : found->second;
}

void HoistedLoads::follow_load(std::size_t index) {
  const Instruction& load = instructions_[index];
  const Operand& base = load.address()->parts[0];
  const bool fixed_address = uses_.root_of(base).kind == Operand::symbol;
  if (!fixed_address && load.space == Space::global) return;  // could fault, so never moved

  std::vector<std::uint32_t> dependents;
  std::int64_t unseen_reads = 0;
  const auto add_dependents = [&](std::size_t writer) {
    for (const std::uint32_t reg : registers_[writer].written) {
      dependents.push_back(reg);
      unseen_reads += std::ssize(uses_.readers(reg));
    }
  };
  const auto is_dependent = [&](std::uint32_t reg) {
    return std::find(dependents.begin(), dependents.end(), reg) != dependents.end();
  };
  add_dependents(index);

  std::vector<std::pair<const Instruction*, Gate>> gates;
  const std::size_t end = std::min(instructions_.size(), index + kFurthestGate);
  for (std::size_t i = index + 1; unseen_reads > 0; ++i) {
    if (i == end) return;
    const Instruction& user = instructions_[i];
    if (user.is_branch_target) break;
    const auto uses =
        std::count_if(registers_[i].read.begin(), registers_[i].read.end(), is_dependent);
    unseen_reads -= uses;
    const bool stops = ends_straight_code(user);
    if (uses > 0) {
      const auto keeps = gate_of(user, [&](const Operand& operand) {
        return operand.kind == Operand::reg && is_dependent(operand.index);
      });
      if (stops || registers_[i].written.empty() || user.address() != nullptr)
        return;  // surely used
      if (keeps) {
        gates.emplace_back(&user, Gate{&load, *keeps});
      } else {
        add_dependents(i);
      }
    }
    // A load that is followed by a barrier was not moved across it.
    if (stops && user.opcode != Opcode::bra) return;
    if (stops) break;
    const auto& written = registers_[i].written;
    const bool moves_address =
        base.kind == Operand::reg &&
        std::find(written.begin(), written.end(), base.index) != written.end();
    if (moves_address && unseen_reads > 0) return;
  }
  // Only a load from a fixed address is lifted above a branch or out of a loop.
  if (unseen_reads > 0 && !fixed_address) return;
  hoisted_.insert(&load);
  for (const auto& [user, gate] : gates) gates_[user].push_back(gate);
}

}  // namespace gpulab::sim::ir
