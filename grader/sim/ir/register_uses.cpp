#include "sim/ir/register_uses.h"

namespace gpulab::sim::ir {

RegisterUses::RegisterUses(const Function& function)
    : reads_(function.registers.size()),
      writes_(function.registers.size()),
      writers_(function.registers.size()) {
  for (const Instruction& instruction : function.instructions) {
    for (const std::uint32_t reg : instruction.registers_read()) ++reads_[reg];
    for (const std::uint32_t reg : instruction.registers_written()) {
      writes_[reg] += instruction.guard ? 2 : 1;
      writers_[reg] = &instruction;
    }
  }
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

bool is_copy(const Instruction& instruction) {
  return (instruction.opcode == Opcode::mov || instruction.opcode == Opcode::cvta) &&
         instruction.operands.size() == 2;
}

bool has_address(const Instruction& instruction) {
  return instruction.operands.size() > 1 && instruction.operands[1].kind == Operand::address;
}

bool is_plain_load(const Instruction& instruction) {
  return instruction.opcode == Opcode::ld && has_address(instruction) && !instruction.guard &&
         instruction.order == Order::weak && instruction.space != Space::param &&
         instruction.space != Space::local;
}

}  // namespace gpulab::sim::ir
