#include "sim/ir/pointer_sources.h"

#include <utility>

namespace gpulab::sim::ir {

PointerSources::PointerSources(const Function& function)
    : first_(function.instructions.data()), by_register_(function.registers.size()) {
  // Definitions mostly come before uses, so this ends in a pass or two for each level of loops.
  constexpr int kMostPasses = 32;
  bool is_known = function.is_kernel;
  for (int pass = 0; is_known && propagate(function); ++pass) is_known = pass < kMostPasses;
  for (const Instruction& instruction : function.instructions) {
    const Operand* const address = instruction.address();
    if (address == nullptr || instruction.space == Space::local ||
        instruction.space == Space::param) {
      by_instruction_.push_back(0);
      of_reads_.push_back(0);
      continue;
    }
    const auto sources_of = [&](const Operand& one) {
      const Set sources = is_known ? of_operand(one.parts[0]) : 0;
      return sources == 0 ? kAnywhere : sources;
    };
    // A copy's mbarrier comes after its source.
    const bool is_copy = facts_of(instruction.opcode).pipe == Pipe::async_copy &&
                         instruction.operands.size() > 1 &&
                         instruction.operands[1].kind == Operand::address;
    by_instruction_.push_back(sources_of(*address));
    of_reads_.push_back(sources_of(is_copy ? instruction.operands[1] : *address));
  }
}

bool PointerSources::propagate(const Function& function) {
  bool changed = false;
  for (const Instruction& instruction : function.instructions) {
    for (const std::uint32_t reg : instruction.registers_written()) {
      // Only addresses in shared memory fit in 32 bits, and those come from a variable's name.
      const Type type = function.registers[reg];
      const bool is_wide = type.bytes() == sizeof(Address);
      if (!is_wide && (!type.is_integer() || instruction.does(kReads))) continue;
      const Set sources = of_result(instruction, function);
      const Set now = by_register_[reg] | (is_wide || sources != kAnywhere ? sources : 0);
      changed |= std::exchange(by_register_[reg], now) != now;
    }
  }
  return changed;
}

PointerSources::Set PointerSources::of_result(const Instruction& instruction,
                                              const Function& function) {
  if (const Operand* const address = instruction.address()) {
    const std::string& name = address->parts[0].name;
    const bool is_argument = instruction.operands[0].kind == Operand::reg &&
                             std::ranges::count(function.parameters, name, &Variable::name) > 0;
    return is_argument ? number({name, address->value}) : kAnywhere;
  }
  Set sources = 0;
  for (std::size_t i = 1; i < instruction.operands.size(); ++i) {
    sources |= of_operand(instruction.operands[i]);
  }
  return sources;
}

PointerSources::Set PointerSources::of_operand(const Operand& operand) {
  if (operand.kind == Operand::reg) return by_register_[operand.index];
  if (operand.kind == Operand::list) return kAnywhere;
  const bool is_variable = operand.kind == Operand::symbol &&
                           (!operand.name.starts_with('%') || operand.name.starts_with("%envreg"));
  return is_variable ? number({operand.name}) : 0;
}

PointerSources::Set PointerSources::number(const Source& source) {
  const auto index =
      static_cast<std::size_t>(std::ranges::find(sources_, source) - sources_.begin());
  if (index == 63) return kAnywhere;
  if (index == sources_.size()) sources_.push_back(source);
  return Set{1} << index;
}

}  // namespace gpulab::sim::ir
