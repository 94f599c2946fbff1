#include "sim/model/dataflow.h"

namespace gpulab::sim::model {

Dataflow::Dataflow(const ptx::Function& function) : registers_(function.registers.size()) {
  for (const ptx::Instruction& instruction : function.instructions) note(instruction);
}

void Dataflow::note(const ptx::Instruction& instruction) {
  bool follows_thread = false;
  bool follows_block = false;
  for (const ptx::Operand& operand : instruction.operands) {
    follows_thread |= operand.name.starts_with("%tid") || operand.name == "%laneid";
    follows_block |= operand.name.starts_with("%ctaid");
  }
  for (const std::uint32_t index : instruction.registers_read()) {
    Register& read = registers_[index];
    read.use = &instruction;
    ++read.uses;
    follows_thread |= read.follows_thread;
    follows_block |= read.follows_block;
  }
  for (const std::uint32_t index : instruction.registers_written()) {
    Register& written = registers_[index];
    written.definition = &instruction;
    ++written.definitions;
    written.follows_thread |= follows_thread;
    written.follows_block |= follows_block;
  }
}

const ptx::Instruction* Dataflow::definition(const ptx::Operand& operand) const {
  if (operand.kind != ptx::Operand::reg) return nullptr;
  const Register& facts = registers_[operand.index];
  return facts.definitions == 1 ? facts.definition : nullptr;
}

const ptx::Instruction* Dataflow::only_use(const ptx::Operand& operand) const {
  if (operand.kind != ptx::Operand::reg) return nullptr;
  const Register& facts = registers_[operand.index];
  return facts.uses == 1 ? facts.use : nullptr;
}

bool Dataflow::follows_thread_only(const ptx::Operand& operand) const {
  if (operand.kind != ptx::Operand::reg) return false;
  const Register& facts = registers_[operand.index];
  return facts.follows_thread && !facts.follows_block;
}

}  // namespace gpulab::sim::model
