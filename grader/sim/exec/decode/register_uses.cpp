#include "sim/exec/decode/register_uses.h"

#include "support/text.h"

namespace gpulab::sim {

RegisterUses::RegisterUses(const ptx::Function& function)
    : reads_(function.registers.size()),
      writes_(function.registers.size()),
      writers_(function.registers.size()) {
  for (const ptx::Instruction& instruction : function.instructions) {
    for (const std::uint32_t reg : instruction.registers_read()) ++reads_[reg];
    for (const std::uint32_t reg : instruction.registers_written()) {
      writes_[reg] += instruction.guard ? 2 : 1;
      writers_[reg] = &instruction;
    }
  }
}

const ptx::Operand& RegisterUses::root_of(const ptx::Operand& operand) const {
  const ptx::Operand* root = &operand;
  for (int step = 0; step < 4 && root->kind == ptx::Operand::reg; ++step) {
    const ptx::Instruction* writer = only_writer(root->index);
    if (writer == nullptr || !is_among(writer->opcode, {"mov", "cvta"}) ||
        writer->operands.size() != 2) {
      break;
    }
    root = &writer->operands[1];
  }
  return *root;
}

bool has_address(const ptx::Instruction& instruction) {
  return instruction.operands.size() > 1 && instruction.operands[1].kind == ptx::Operand::address;
}

bool is_plain_load(const ptx::Instruction& instruction) {
  return instruction.opcode == "ld" && has_address(instruction) && !instruction.guard &&
         !instruction.has("volatile") && instruction.space() != ptx::Space::param &&
         instruction.space() != ptx::Space::local;
}

}  // namespace gpulab::sim
