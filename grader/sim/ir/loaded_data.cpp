#include "sim/ir/loaded_data.h"

#include <ranges>
#include <utility>

#include "sim/ir/register_uses.h"

namespace gpulab::sim::ir {
namespace {

Data together(Data one, Data other) {
  return one != Data::none && other != Data::none ? Data::several : std::max(one, other);
}

// A kernel reaches its arguments by their names, or through a register if it indexes one.
bool loads_an_argument(const Instruction& load, const Function& function) {
  if (!function.is_kernel || load.space != Space::param) return false;
  return !std::ranges::contains(function.variables, load.address()->parts[0].name, &Variable::name);
}

}  // namespace

// Loops carry values backwards, so it goes round until nothing changes.
LoadedData::LoadedData(const Function& function) : registers_(function.registers.size()) {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const Instruction& instruction : function.instructions) {
      const Data data = in_result_of(instruction, function);
      if (data == Data::none) continue;
      for (const std::uint32_t written : instruction.registers_written()) {
        has_changed |= data > registers_[written];
        registers_[written] = std::max(registers_[written], data);
      }
    }
  }
}

Data LoadedData::in(const Operand& operand) const {
  Data data = operand.kind == Operand::reg ? registers_[operand.index] : Data::none;
  for (const Operand& part : operand.parts) data = std::max(data, in(part));
  return data;
}

Data LoadedData::calculated_by(const Instruction& instruction) const {
  if (!is_calculation(instruction)) return Data::none;
  Data data = Data::none;
  for (const Operand& operand : instruction.operands | std::views::drop(1)) {
    data = together(data, in(operand));
  }
  const bool spans_lanes =
      instruction.opcode == Opcode::redux || instruction.opcode == Opcode::match;
  return spans_lanes ? together(data, data) : data;
}

Data LoadedData::in_result_of(const Instruction& instruction, const Function& function) const {
  if (!instruction.does(kResult)) return Data::none;
  if (is_calculation(instruction)) return calculated_by(instruction);
  if (const Operand* const address = instruction.address()) {
    return together(in(*address),
                    loads_an_argument(instruction, function) ? Data::none : Data::one);
  }
  Data data = Data::none;
  for (const Operand& operand : instruction.operands | std::views::drop(1)) {
    data = std::max(data, in(operand));
  }
  return data;
}

bool is_calculation(const Instruction& instruction) {
  constexpr Opcode kHandingOn[] = {Opcode::mov,  Opcode::cvta, Opcode::cvt,      Opcode::selp,
                                   Opcode::prmt, Opcode::shfl, Opcode::movmatrix};
  return is_computation(instruction) && !std::ranges::contains(kHandingOn, instruction.opcode);
}

}  // namespace gpulab::sim::ir
