#include "build/nans.h"

#include <algorithm>

#include "sim/ptx/fatbin.h"
#include "sim/ptx/parser.h"

namespace gpulab::build {
namespace {

using namespace sim::ir;

template <class Test>
bool any_operand(const Module& module, Test test) {
  for (const auto& function : module.functions) {
    for (const Instruction& user : function.instructions) {
      for (const Operand& operand : user.operands) {
        const auto holds = [&](const Operand& part) { return test(part, user); };
        if (holds(operand) || std::ranges::any_of(operand.parts, holds)) return true;
      }
    }
  }
  return false;
}

// A NaN of either sign, as a float, as a double or as a double's upper word.
bool has_bits_of_nan(const Operand& literal) {
  const auto bits = static_cast<std::uint64_t>(literal.value);
  return (bits & 0x7fffffff) == kFloatNan || bits << 1 == kDoubleNan << 1 ||
         bits == kDoubleNan >> 32;
}

// A table is given byte by byte, and a NaN ends in its two highest.
bool holds_nan(const Variable& variable) {
  const auto ends_a_nan = [](const Operand& low, const Operand& high) {
    const std::int64_t top = low.value | high.value << 8;
    return top == kFloatNan >> 16 || top == kDoubleNan >> 48;
  };
  return std::ranges::any_of(variable.initializer, has_bits_of_nan) ||
         std::ranges::adjacent_find(variable.initializer, ends_a_nan) != variable.initializer.end();
}

bool may_mean_a_nan(const Module& unoptimised) {
  return std::ranges::any_of(unoptimised.variables, holds_nan) ||
         any_operand(unoptimised, [](const Operand& operand, const Instruction& /*user*/) {
           return has_bits_of_nan(operand);
         });
}

}  // namespace

Nans nans_in(std::string_view object, Unit unit, std::size_t number,
             const CompilerDriver& driver) try {
  if (driver.target() != Target::simulator || unit.extension != ".cu") return Nans::none;
  const Module optimised = sim::ptx::parse(sim::ptx_of(sim::fatbin_in(object)));
  if (!any_operand(optimised, is_nan_literal)) return Nans::none;
  unit.phase = "-ptx";
  unit.flags.emplace_back("--device-debug");
  const Attempt plain = driver.compile(unit, number);
  if (!plain.ok || may_mean_a_nan(sim::ptx::parse(plain.output.bytes))) return Nans::meant;
  return Nans::from_unset_variables;
} catch (const Unsupported&) {
  return Nans::none;  // if the code is ever needed, the simulator says why it cannot be read
}

}  // namespace gpulab::build
