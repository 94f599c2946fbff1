#include "sim/exec/decode/optimistic_loads.h"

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
  TrialValues(const ptx::Function& function, const ptx::RegisterUses& uses)
      : values_(function.registers.size()) {
    std::ranges::generate(values_, std::mt19937_64());
    for (const ptx::Instruction& instruction : function.instructions) {
      if (instruction.operands.size() < 2) continue;
      const ptx::Operand& result = instruction.operands[0];
      if (result.kind == ptx::Operand::reg && uses.only_writer(result.index) == &instruction) {
        values_[result.index] = result_of(instruction);
      }
    }
  }

  std::uint64_t of(const ptx::Operand& operand) const {
    if (operand.kind == ptx::Operand::reg) return values_[operand.index];
    if (operand.kind == ptx::Operand::address) return of(operand.parts[0]) + operand.value;
    const bool is_named = operand.kind == ptx::Operand::symbol;
    return (is_named ? std::hash<std::string>()(operand.name) : 0) + operand.value;
  }

 private:
  std::uint64_t result_of(const ptx::Instruction& instruction) const {
    const std::string& opcode = instruction.opcode;
    const auto input = [&](std::size_t i) {
      return i < instruction.operands.size() ? of(instruction.operands[i]) : 0;
    };
    const bool is_whole = instruction.operands[1].kind != ptx::Operand::list;
    if (is_among(opcode, {"mov", "cvt", "cvta"}) && is_whole) return input(1);
    if (is_among(opcode, {"add", "or"})) return input(1) + input(2);  // `or` adds to aligned values
    if (opcode == "sub") return input(1) - input(2);
    if (is_among(opcode, {"mul", "mad"})) return input(1) * input(2) + input(3);
    if (opcode == "shl" && input(2) < 32) return input(1) << input(2);
    return input(0);
  }

  std::vector<std::uint64_t> values_;  // by register
};

bool is_atomic(const ptx::Instruction& instruction) {
  return instruction.opcode == "atom" && has_address(instruction) &&
         instruction.operands.size() > 2;
}

bool passes_argument(const ptx::Instruction& instruction) {
  return instruction.opcode == "st" && instruction.space() == ptx::Space::param &&
         instruction.operands.size() == 2;
}

bool may_settle_a_load(const ptx::Instruction& instruction) {
  return is_atomic(instruction) || passes_argument(instruction);
}

class FirstLooks {
 public:
  FirstLooks(const ptx::Function& function, const ptx::RegisterUses& uses)
      : instructions_(function.instructions), uses_(uses), values_(function, uses) {}

  std::unordered_set<const ptx::Instruction*> find() const {
    std::unordered_set<const ptx::Instruction*> found;
    // By address, the nearest later use of each spelling.
    std::unordered_map<std::uint64_t, std::map<std::string, const ptx::Instruction*>> later;
    for (std::size_t index = instructions_.size(); index-- > 0;) {
      const ptx::Instruction& access = instructions_[index];
      if (may_settle_a_load(access)) {
        later[values_.of(access.operands[1])][access.spelling()] = &access;
      } else if (is_plain_load(access)) {
        for (const auto& [spelling, use] : later[values_.of(access.operands[1])]) {
          if (settles(*use, access)) found.insert(&access);
        }
      }
    }
    return found;
  }

 private:
  bool settles(const ptx::Instruction& use, const ptx::Instruction& load) const {
    if (passes_argument(use)) return true;  // the atomic may be in the function called
    const bool is_blind = !uses_.is_read(use.operands[0]);
    if (use.has("add") || use.has("inc") || use.has("dec")) {
      return !is_blind && is_only_compared(load);
    }
    return !use.has("exch") || !is_blind || !may_lose_an_update(load, use.operands[2]);
  }

  bool takes(const ptx::Instruction& instruction, const ptx::Operand& wanted) const {
    return std::ranges::any_of(instruction.operands, [&](const ptx::Operand& operand) {
      return operand.kind == ptx::Operand::reg && values_.of(operand) == values_.of(wanted);
    });
  }

  const ptx::Instruction* comparison_of(const ptx::Instruction& load) const {
    if (load.operands[0].kind != ptx::Operand::reg) return nullptr;
    const auto rest = std::span(instructions_).subspan(&load - instructions_.data());
    for (const ptx::Instruction& test : rest.first(std::min(rest.size(), kFurthestComparison))) {
      if (test.opcode == "setp" && takes(test, load.operands[0])) return &test;
    }
    return nullptr;
  }

  // As in `if (*count < room) slot = atomicAdd(count, 1)`.
  bool is_only_compared(const ptx::Instruction& load) const {
    return comparison_of(load) != nullptr && uses_.read_count(load.operands[0].index) == 1;
  }

  // As in `atomicExch(p, *p + x)` and `if (x > *p) atomicExch(p, x)`. Raising a flag that was seen
  // to be down loses nothing, and nor does storing what every thread would.
  bool may_lose_an_update(const ptx::Instruction& load, const ptx::Operand& stored) const {
    const auto sources = sources_of(stored);
    if (std::ranges::count(sources, &load) > 0) return true;
    const bool is_data =
        std::ranges::any_of(sources, [](auto* one) { return is_plain_load(*one); });
    const ptx::Instruction* test = comparison_of(load);
    return is_data && test != nullptr && takes(*test, stored) &&
           !(test->has("eq") || test->has("ne") || test->has("equ") || test->has("neu"));
  }

  // The nearest instructions that the value comes from.
  std::vector<const ptx::Instruction*> sources_of(const ptx::Operand& value) const {
    std::vector<const ptx::Instruction*> sources;
    const auto add_writer = [&](std::uint32_t reg) {
      if (const ptx::Instruction* writer = uses_.only_writer(reg)) sources.push_back(writer);
    };
    if (value.kind == ptx::Operand::reg) add_writer(value.index);
    for (std::size_t i = 0; i < std::min(sources.size(), kMostSources); ++i) {
      std::ranges::for_each(sources[i]->registers_read(), add_writer);
    }
    return sources;
  }

  const std::vector<ptx::Instruction>& instructions_;
  const ptx::RegisterUses& uses_;
  TrialValues values_;
};

}  // namespace

std::unordered_set<const ptx::Instruction*> find_optimistic_loads(const ptx::Function& function,
                                                                  const ptx::RegisterUses& uses) {
  if (std::ranges::none_of(function.instructions, may_settle_a_load)) return {};
  return FirstLooks(function, uses).find();
}

}  // namespace gpulab::sim
