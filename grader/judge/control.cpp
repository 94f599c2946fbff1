#include "judge/control.h"

#include <bit>
#include <cstring>
#include <utility>

namespace gpulab::judge {
namespace {

using namespace sim::ir;

class Spoiler {
 public:
  explicit Spoiler(Function& function) : function_(function) {}

  void spoil() {
    std::vector<std::uint32_t> moved_to;
    for (Instruction& instruction : std::exchange(function_.instructions, {})) {
      moved_to.push_back(function_.instructions.size());
      const bool is_target = std::exchange(instruction.is_branch_target, false);
      append_spoilt(std::move(instruction));
      function_.instructions[moved_to.back()].is_branch_target = is_target;
    }
    const auto follow = [&](Operand& label) {
      if (label.kind == Operand::label) label.index = moved_to[label.index];
    };
    for (Instruction& instruction : function_.instructions) {
      for (Operand& operand : instruction.operands) {
        follow(operand);
        std::ranges::for_each(operand.parts, follow);
      }
    }
  }

 private:
  void append_spoilt(Instruction original) {
    const Pipe pipe = facts_of(original.opcode).pipe;
    const bool is_float = original.operands.size() >= 2 && original.types.size() == 1 &&
                          original.types[0].kind == Type::floating && original.types[0].width >= 32;
    if (pipe == Pipe::product) return append(original, Opcode::nanosleep, {});
    if (is_float && pipe == Pipe::arithmetic) return spoil_result(original);
    if (is_float && pipe == Pipe::atomic && original.has(Modifier::add)) {
      original.operands.back() = three_quarters_of(original.operands.back(), original);
    }
    function_.instructions.push_back(std::move(original));
  }

  // A result that is one of its operands is left alone, so `x * 1` and `x + 0 * y` still give x.
  void spoil_result(const Instruction& original) {
    const Operand right = fresh(original.types[0]);
    const Operand is_old = fresh({Type::predicate, 32});
    Instruction& computed = function_.instructions.emplace_back(original);
    computed.operands[0] = right;
    computed.guard.reset();
    append(original, Opcode::setp, {is_old, right, original.operands[1]}, {Modifier::eq});
    for (std::size_t i = 2; i < original.operands.size(); ++i) {
      append(original, Opcode::setp, {is_old, right, original.operands[i], is_old},
             {Modifier::eq, Modifier::or_});
    }
    const Operand spoilt = three_quarters_of(right, original);
    append(original, Opcode::selp, {original.operands[0], right, spoilt, is_old});
    function_.instructions.back().guard = original.guard;
  }

  Operand three_quarters_of(const Operand& value, const Instruction& original) {
    Operand product = fresh(original.types[0]);
    append(
        original, Opcode::mul,
        {product, value, {.kind = Operand::float64, .value = std::bit_cast<std::int64_t>(0.75)}});
    return product;
  }

  Operand fresh(Type type) {
    function_.registers.push_back(type);
    return {.kind = Operand::reg,
            .index = static_cast<std::uint32_t>(function_.registers.size() - 1)};
  }

  void append(const Instruction& original, Opcode opcode, std::vector<Operand> operands,
              std::vector<Modifier> modifiers = {}) {
    function_.instructions.push_back({.opcode = opcode,
                                      .types = original.types,
                                      .modifiers = std::move(modifiers),
                                      .operands = std::move(operands),
                                      .spelling = original.spelling,
                                      .source = original.source,
                                      .ptx_line = original.ptx_line});
  }

  Function& function_;
};

}  // namespace

void spoil_arithmetic(Module& module) {
  for (Function& function : module.functions) Spoiler(function).spoil();
}

void Agreement::add(std::span<const std::byte> before, std::span<const std::byte> after,
                    std::span<const std::byte> control) {
  constexpr std::size_t kWord = 4;
  constexpr std::byte kZero[kWord] = {};
  for (std::size_t at = 0; at + kWord <= after.size(); at += kWord) {
    const auto equals = [&](const std::byte* other) {
      return std::memcmp(&after[at], other, kWord) == 0;
    };
    // Zeros are no evidence: an honest kernel may write them with no arithmetic.
    if (equals(&before[at]) || equals(kZero)) continue;
    ++changed;
    if (equals(&control[at])) ++same;
  }
}

}  // namespace gpulab::judge
