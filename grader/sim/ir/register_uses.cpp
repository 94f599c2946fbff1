#include "sim/ir/register_uses.h"

namespace gpulab::sim::ir {
namespace {

// Goes from registers to the instructions that `by_register` gives them, and from those that pass
// to their `next` registers, as far as that leads.
Slice follow(std::vector<std::uint32_t> registers, const auto& by_register, auto next,
             const auto& passes) {
  Slice slice;
  std::unordered_set<std::uint32_t> seen;
  while (!registers.empty()) {
    const std::uint32_t reg = registers.back();
    registers.pop_back();
    if (!seen.insert(reg).second) continue;
    for (const Instruction* one : by_register[reg]) {
      if (!slice.insert(one).second || !passes(*one)) continue;
      for (const std::uint32_t further : (one->*next)()) registers.push_back(further);
    }
  }
  return slice;
}

}  // namespace

RegisterUses::RegisterUses(const Function& function)
    : readers_(function.registers.size()), writers_(function.registers.size()) {
  for (const Instruction& one : function.instructions) {
    for (const std::uint32_t reg : one.registers_read()) readers_[reg].push_back(&one);
    for (const std::uint32_t reg : one.registers_written()) writers_[reg].push_back(&one);
  }
}

const Instruction* RegisterUses::only_writer(std::uint32_t reg) const {
  return writers_[reg].size() == 1 && !writers_[reg][0]->guard ? writers_[reg][0] : nullptr;
}

bool RegisterUses::is_result_used(const Instruction& instruction) const {
  return std::ranges::any_of(instruction.registers_written(),
                             [&](std::uint32_t reg) { return !readers_[reg].empty(); });
}

const Operand& RegisterUses::root_of(const Operand& operand) const {
  const Operand* root = &operand;
  for (int step = 0; step < 4 && root->kind == Operand::reg; ++step) {
    const Instruction* writer = only_writer(root->index);
    if (writer == nullptr || !is_copy(*writer)) break;
    root = &writer->operands[1];
  }
  return *root;
}

bool RegisterUses::have_same_address(const Instruction& one, const Instruction& other) const {
  const Operand* const ours = one.address();
  const Operand* const theirs = other.address();
  return ours != nullptr && theirs != nullptr && ours->value == theirs->value &&
         root_of(ours->parts[0]) == root_of(theirs->parts[0]);
}

Slice RegisterUses::users_of(const Instruction& source, const Filter& passes) const {
  return follow(source.registers_written(), readers_, &Instruction::registers_written, passes);
}

Slice RegisterUses::sources_of(std::vector<std::uint32_t> registers, const Filter& passes) const {
  return follow(std::move(registers), writers_, &Instruction::registers_read, passes);
}

bool is_copy(const Instruction& instruction) {
  return (instruction.opcode == Opcode::mov || instruction.opcode == Opcode::cvta) &&
         instruction.operands.size() == 2;
}

bool is_computation(const Instruction& instruction) {
  return instruction.does(kResult) && !instruction.does(kReads | kWrites);
}

bool is_plain_load(const Instruction& instruction) {
  return instruction.opcode == Opcode::ld && instruction.address() != nullptr &&
         !instruction.guard && instruction.order == Order::weak &&
         instruction.space != Space::param && instruction.space != Space::local;
}

// One pass is enough, since a register that a loop carries has several writers.
std::vector<unsigned> variation_of_registers(const Function& function, const RegisterUses& uses) {
  std::vector<unsigned> variation(function.registers.size());
  for (const Instruction& instruction : function.instructions) {
    const bool is_private = instruction.space == Space::local ||
                            (instruction.space == Space::param && !function.is_kernel);
    unsigned varies = is_private || instruction.does(kSynchronises) ? kWithPath : 0;
    for (const Operand& operand : instruction.operands) {
      const std::string& name = operand.name;
      if (name.starts_with("%tid") || name == "%laneid") {
        varies |= kWithThread;
      } else if (name.starts_with("%ctaid")) {
        varies |= kWithBlock;
      } else if (name.starts_with('%') &&
                 !name.starts_with("%n")) {  // those are the launch's sizes
        varies |= kWithPath;
      }
    }
    for (const std::uint32_t read : instruction.registers_read()) varies |= variation[read];
    for (const std::uint32_t written : instruction.registers_written()) {
      variation[written] |= varies | (uses.only_writer(written) == nullptr ? kWithPath : 0);
    }
  }
  return variation;
}

}  // namespace gpulab::sim::ir
