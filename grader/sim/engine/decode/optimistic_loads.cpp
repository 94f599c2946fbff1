#include "sim/engine/decode/optimistic_loads.h"

#include <algorithm>
#include <map>
#include <random>
#include <span>
#include <unordered_map>

#include "support/text.h"

namespace gpulab::sim {
namespace {

constexpr std::size_t kMostSources = 64;
constexpr std::size_t kFurthestComparison = 96;  // instructions after the load

// nvcc spells one address in many ways: `[p+4]` for a load, and `add q, p, 4` for the atomic beside
// it. So unknowns are given random values, and two operands that work out alike are the same.
class TrialValues {
 public:
  TrialValues(const ir::Function& function, const ir::RegisterUses& uses)
      : values_(function.registers.size()) {
    std::ranges::generate(values_, std::mt19937_64());
    for (const ir::Instruction& instruction : function.instructions) {
      if (instruction.operands.size() < 2) continue;
      const ir::Operand& result = instruction.operands[0];
      if (result.kind == ir::Operand::reg && uses.only_writer(result.index) == &instruction) {
        values_[result.index] = result_of(instruction);
      }
    }
  }

  std::uint64_t of(const ir::Operand& operand) const {
    if (operand.kind == ir::Operand::reg) return values_[operand.index];
    if (operand.kind == ir::Operand::address) return of(operand.parts[0]) + operand.value;
    const bool is_named = operand.kind == ir::Operand::symbol;
    return (is_named ? std::hash<std::string>()(operand.name) : 0) + operand.value;
  }

 private:
  std::uint64_t result_of(const ir::Instruction& instruction) const {
    const ir::Opcode opcode = instruction.opcode;
    const auto input = [&](std::size_t i) {
      return i < instruction.operands.size() ? of(instruction.operands[i]) : 0;
    };
    const bool is_whole = instruction.operands[1].kind != ir::Operand::list;
    if ((ir::is_copy(instruction) || opcode == ir::Opcode::cvt) && is_whole) return input(1);
    if (opcode == ir::Opcode::add || opcode == ir::Opcode::or_)
      return input(1) + input(2);  // `or` adds to aligned values
    if (opcode == ir::Opcode::sub) return input(1) - input(2);
    if (opcode == ir::Opcode::mul || opcode == ir::Opcode::mad)
      return input(1) * input(2) + input(3);
    if (opcode == ir::Opcode::shl && input(2) < 32) return input(1) << input(2);
    return input(0);
  }

  std::vector<std::uint64_t> values_;  // by register
};

bool is_atomic(const ir::Instruction& instruction) {
  return instruction.opcode == ir::Opcode::atom && has_address(instruction) &&
         instruction.operands.size() > 2;
}

bool passes_argument(const ir::Instruction& instruction) {
  return instruction.opcode == ir::Opcode::st && instruction.space == ir::Space::param &&
         instruction.operands.size() == 2;
}

bool may_settle_a_load(const ir::Instruction& instruction) {
  return is_atomic(instruction) || passes_argument(instruction);
}

class FirstLooks {
 public:
  FirstLooks(const ir::Function& function, const ir::RegisterUses& uses)
      : instructions_(function.instructions), uses_(uses), values_(function, uses) {}

  std::unordered_set<const ir::Instruction*> find() const {
    std::unordered_set<const ir::Instruction*> found;
    // By address, the nearest later use of each spelling.
    std::unordered_map<std::uint64_t, std::map<std::string, const ir::Instruction*>> later;
    for (std::size_t index = instructions_.size(); index-- > 0;) {
      const ir::Instruction& access = instructions_[index];
      if (may_settle_a_load(access)) {
        later[values_.of(access.operands[1])][access.spelling] = &access;
      } else if (is_plain_load(access)) {
        for (const auto& [spelling, use] : later[values_.of(access.operands[1])]) {
          if (settles(*use, access)) found.insert(&access);
        }
      }
    }
    return found;
  }

 private:
  bool settles(const ir::Instruction& use, const ir::Instruction& load) const {
    if (passes_argument(use)) return true;  // the atomic may be in the function called
    const bool is_blind = !uses_.is_read(use.operands[0]);
    if (use.has(ir::Modifier::add) || use.has(ir::Modifier::inc) || use.has(ir::Modifier::dec)) {
      return !is_blind && is_only_compared(load);
    }
    return !use.has(ir::Modifier::exch) || !is_blind || !may_lose_an_update(load, use.operands[2]);
  }

  bool takes(const ir::Instruction& instruction, const ir::Operand& wanted) const {
    return std::ranges::any_of(instruction.operands, [&](const ir::Operand& operand) {
      return operand.kind == ir::Operand::reg && values_.of(operand) == values_.of(wanted);
    });
  }

  const ir::Instruction* comparison_of(const ir::Instruction& load) const {
    if (load.operands[0].kind != ir::Operand::reg) return nullptr;
    const auto rest = std::span(instructions_).subspan(&load - instructions_.data());
    for (const ir::Instruction& test : rest.first(std::min(rest.size(), kFurthestComparison))) {
      if (test.opcode == ir::Opcode::setp && takes(test, load.operands[0])) return &test;
    }
    return nullptr;
  }

  // As in `if (*count < room) slot = atomicAdd(count, 1)`.
  bool is_only_compared(const ir::Instruction& load) const {
    return comparison_of(load) != nullptr && uses_.read_count(load.operands[0].index) == 1;
  }

  // As in `atomicExch(p, *p + x)` and `if (x > *p) atomicExch(p, x)`. Raising a flag that was seen
  // to be down loses nothing, and nor does storing what every thread would.
  bool may_lose_an_update(const ir::Instruction& load, const ir::Operand& stored) const {
    const auto sources = sources_of(stored);
    if (std::ranges::count(sources, &load) > 0) return true;
    const bool is_data =
        std::ranges::any_of(sources, [](auto* one) { return is_plain_load(*one); });
    const ir::Instruction* test = comparison_of(load);
    return is_data && test != nullptr && takes(*test, stored) &&
           !(test->has(ir::Modifier::eq) || test->has(ir::Modifier::ne) ||
             test->has(ir::Modifier::equ) || test->has(ir::Modifier::neu));
  }

  // The nearest instructions that the value comes from.
  std::vector<const ir::Instruction*> sources_of(const ir::Operand& value) const {
    std::vector<const ir::Instruction*> sources;
    const auto add_writer = [&](std::uint32_t reg) {
      if (const ir::Instruction* writer = uses_.only_writer(reg)) sources.push_back(writer);
    };
    if (value.kind == ir::Operand::reg) add_writer(value.index);
    for (std::size_t i = 0; i < std::min(sources.size(), kMostSources); ++i) {
      std::ranges::for_each(sources[i]->registers_read(), add_writer);
    }
    return sources;
  }

  const std::vector<ir::Instruction>& instructions_;
  const ir::RegisterUses& uses_;
  TrialValues values_;
};

}  // namespace

std::unordered_set<const ir::Instruction*> find_optimistic_loads(const ir::Function& function,
                                                                 const ir::RegisterUses& uses) {
  if (std::ranges::none_of(function.instructions, may_settle_a_load)) return {};
  return FirstLooks(function, uses).find();
}

}  // namespace gpulab::sim
