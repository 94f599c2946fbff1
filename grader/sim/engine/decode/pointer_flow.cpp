#include "sim/engine/decode/pointer_flow.h"

#include <algorithm>

namespace gpulab::sim {
namespace {

// A bit for each argument or variable that a register may point into.
using Sources = std::uint64_t;
constexpr Sources kAnySource = ~Sources{0};

// The address that the instruction writes through, if that may be in global memory.
const ir::Operand* written_address(const ir::Instruction& instruction) {
  const ir::Space space = instruction.space;
  const bool writes = instruction.does(ir::kWrites);
  if (!writes || (space != ir::Space::global && space != ir::Space::generic)) return nullptr;
  for (const ir::Operand& operand : instruction.operands) {
    if (operand.kind == ir::Operand::address) return operand.parts.data();
  }
  return nullptr;
}

class PointerFlow {
 public:
  explicit PointerFlow(const Draft& draft)
      : draft_(draft), kernel_(*draft.kernel.function), held_(kernel_.registers.size()) {}

  WrittenPointers find() {
    // Definitions mostly come before uses, so this settles in a pass or two for each loop level.
    constexpr int kMostPasses = 32;
    for (int pass = 0; propagate(); ++pass) {
      if (pass == kMostPasses) return {.anywhere = true};
    }
    Sources written = 0;
    for (const ir::Instruction& instruction : kernel_.instructions) {
      if (const ir::Operand* address = written_address(instruction)) {
        const Sources sources = sources_of(*address);
        written |= sources == 0 && instruction.space == ir::Space::global ? kAnySource : sources;
      }
    }
    WrittenPointers result{.anywhere = written == kAnySource};
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      if ((written >> i & 1) == 0) continue;
      const auto [is_argument, where] = sources_[i];
      (is_argument ? result.parameter_offsets : result.variables).push_back(where);
    }
    return result;
  }

 private:
  bool propagate() {
    bool changed = false;
    for (const ir::Instruction& instruction : kernel_.instructions) {
      for (const std::uint32_t reg : instruction.registers_written()) {
        if (kernel_.registers[reg].bytes() != sizeof(Address)) continue;
        const Sources now = held_[reg] | sources_of_result(instruction);
        changed |= std::exchange(held_[reg], now) != now;
      }
    }
    return changed;
  }

  Sources sources_of_result(const ir::Instruction& instruction) {
    Sources sources = 0;
    for (std::size_t i = 1; i < instruction.operands.size(); ++i) {
      const ir::Operand& operand = instruction.operands[i];
      const bool loads_argument =
          operand.kind == ir::Operand::address && instruction.operands[0].kind == ir::Operand::reg;
      sources |= loads_argument ? argument_at(operand) : sources_of(operand);
    }
    return sources;
  }

  Sources argument_at(const ir::Operand& address) {
    for (std::size_t i = 0; i < kernel_.parameters.size(); ++i) {
      if (kernel_.parameters[i].name == address.parts[0].name) {
        return source(true, draft_.kernel.parameters[i].offset + address.value);
      }
    }
    return kAnySource;
  }

  Sources sources_of(const ir::Operand& operand) {
    if (operand.kind == ir::Operand::reg) return held_[operand.index];
    if (operand.kind == ir::Operand::address || operand.kind == ir::Operand::list)
      return kAnySource;
    const auto variable = draft_.symbols.find(operand.name);
    return variable == draft_.symbols.end() ? 0 : source(false, variable->second);
  }

  Sources source(bool is_argument, std::uint64_t where) {
    const auto index = static_cast<std::size_t>(
        std::find(sources_.begin(), sources_.end(), std::pair(is_argument, where)) -
        sources_.begin());
    if (index == 63) return kAnySource;
    if (index == sources_.size()) sources_.emplace_back(is_argument, where);
    return Sources{1} << index;
  }

  const Draft& draft_;
  const ir::Function& kernel_;
  std::vector<Sources> held_;  // by register
  std::vector<std::pair<bool, std::uint64_t>> sources_;
};

}  // namespace

WrittenPointers find_written_pointers(const Draft& draft) {
  for (const Routine& routine : draft.program.routines) {
    const auto& code = routine.function->instructions;
    if (!routine.function->is_kernel && std::any_of(code.begin(), code.end(), written_address)) {
      return {.anywhere = true};
    }
  }
  return PointerFlow(draft).find();
}

}  // namespace gpulab::sim
