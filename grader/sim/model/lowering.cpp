#include "sim/model/lowering.h"

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <string_view>

#include "sim/geometry.h"
#include "sim/model/h100.h"

namespace gpulab::sim::model {
namespace {

using ptx::Instruction;
using ptx::Operand;
using ptx::Type;

// Machine instructions, by the pipe that takes them.
struct Recipe {
  double plain = 0;  // moves, additions and control, which go wherever there is room
  double fp32 = 0;
  double fp64 = 0;
  double logic = 0;
  double multiply = 0;
  double special = 0;
};

bool is_one_of(const Instruction& instruction, std::initializer_list<std::string_view> opcodes) {
  return std::find(opcodes.begin(), opcodes.end(), instruction.opcode) != opcodes.end();
}

bool is_real(Type type) {
  return type.kind == Type::floating || type.kind == Type::bfloat || type.kind == Type::tf32;
}

bool is_product(const Instruction& instruction) {
  return instruction.opcode == "mma" || (instruction.opcode == "wmma" && instruction.has("mma"));
}

Role role_of(const Instruction& instruction) {
  const bool is_wmma = instruction.opcode == "wmma";
  if (instruction.space() == ptx::Space::param) return Role::compute;
  if (is_one_of(instruction, {"ld", "ldu", "ldmatrix"}) || (is_wmma && instruction.has("load"))) {
    return Role::load;
  }
  if (is_one_of(instruction, {"st", "stmatrix"}) || (is_wmma && instruction.has("store"))) {
    return Role::store;
  }
  if (is_one_of(instruction, {"atom", "red"})) return Role::atomic;
  if (instruction.opcode == "cp") {
    if (instruction.has("global")) return Role::async_copy;
    return instruction.has("commit_group") ? Role::compute : Role::async_wait;
  }
  if (is_one_of(instruction, {"shfl", "redux"})) return Role::shuffle;
  if (is_one_of(instruction, {"bar", "barrier"}) && !instruction.has("warp")) return Role::barrier;
  if (is_one_of(instruction, {"bra", "brx", "ret", "exit"})) return Role::branch;
  return instruction.opcode == "call" ? Role::call : Role::compute;
}

// m * n * k, from a modifier such as "m16n8k16".
unsigned tile_volume(const Instruction& instruction) {
  for (const std::string& modifier : instruction.modifiers) {
    if (!modifier.starts_with('m') || modifier.find('k') == std::string::npos) continue;
    unsigned volume = 1;
    const char* end = modifier.data() + modifier.size();
    for (const char* letter = modifier.data(); letter < end;) {
      unsigned side = 0;
      letter = std::from_chars(letter + 1, end, side).ptr;
      volume *= side;
    }
    return volume;
  }
  return 0;
}

Lowered lower_product(const Instruction& instruction) {
  const unsigned volume = tile_volume(instruction);
  const bool is_double = instruction.has("f64");
  // The pipe's rate halves each time that the operands' width doubles.
  double cycles = chip::kTensorFp16Cycles * volume / (16 * 8 * 16);
  if (instruction.has("tf32")) cycles = chip::kTensorTf32Cycles * volume / (16 * 8 * 8);
  if (is_double) cycles = chip::kFp64Cycles * volume / (2 * kWarpSize);
  if (instruction.has("s8") || instruction.has("u8")) cycles /= 2;

  Lowered lowered;
  lowered.arithmetic = {2 * volume / kWarpSize, volume / kWarpSize, is_double, true};
  lowered.demand[Unit::tensor] = cycles;
  lowered.demand[Unit::issue] = chip::kIssueCycles * cycles / chip::kTensorFp16Cycles;
  lowered.latency = chip::kTensorLatency;
  return lowered;
}

Arithmetic arithmetic_of(const Instruction& instruction, Type type) {
  if (!is_real(type)) return {};
  const bool is_double = type.width == 64;
  const unsigned count = type.count * instruction.vector_length();
  if (is_one_of(instruction, {"fma", "mad"})) return {2 * count, count, is_double};
  if (instruction.opcode == "mul") return {count, count, is_double};
  const bool counts =
      instruction.has("add") || is_one_of(instruction, {"add", "sub", "div", "rcp", "sqrt", "rsqrt",
                                                        "ex2", "lg2", "sin", "cos", "tanh"});
  return {counts ? count : 0, 0, is_double};
}

// ptxas folds a scaling into the one addition that uses it, and a float product likewise.
bool folds_into_addition(const Instruction& instruction, const Dataflow& dataflow) {
  if (instruction.operands.size() < 2 || instruction.has("rn") || instruction.has("hi"))
    return false;
  const Instruction* user = dataflow.only_use(instruction.operands[0]);
  return user != nullptr && is_one_of(*user, {"add", "sub"}) && !user->has("rn");
}

Recipe real_recipe(const Instruction& instruction, Type type, const Dataflow& dataflow) {
  if (is_one_of(instruction, {"neg", "abs"})) return {};
  if (instruction.opcode == "mul" && folds_into_addition(instruction, dataflow)) return {};
  const bool is_root_or_quotient = is_one_of(instruction, {"div", "rcp", "sqrt", "rsqrt"});
  if (type.width == 64) {
    return is_root_or_quotient ? Recipe{.plain = 7, .fp64 = 8, .special = 1} : Recipe{.fp64 = 1};
  }
  if (is_root_or_quotient && !instruction.has("approx") && !instruction.has("full")) {
    return {.plain = 4, .fp32 = 5, .special = 1};
  }
  if (is_root_or_quotient || is_one_of(instruction, {"ex2", "lg2", "sin", "cos", "tanh"})) {
    // Without .ftz, tiny values are scaled before and after.
    return instruction.has("ftz") ? Recipe{.special = 1} : Recipe{.plain = 3, .special = 1};
  }
  if (instruction.opcode == "fma") return {.fp32 = 1};
  return is_one_of(instruction, {"add", "sub", "mul"}) ? Recipe{.plain = 1} : Recipe{.logic = 1};
}

Recipe addition_recipe(const Instruction& instruction, double words, const Dataflow& dataflow) {
  for (std::size_t i = 1; i < instruction.operands.size(); ++i) {
    const Instruction* source = dataflow.definition(instruction.operands[i]);
    if (source != nullptr && source->has("wide")) return {.multiply = 1};
  }
  return {.plain = words};
}

Recipe integer_recipe(const Instruction& instruction, Type type, const Dataflow& dataflow) {
  const double words = type.width == 64 ? 2 : 1;
  const bool by_constant =
      instruction.operands.size() > 2 && instruction.operands[2].kind == Operand::integer;
  if (is_one_of(instruction, {"add", "sub", "neg"})) {
    return addition_recipe(instruction, words, dataflow);
  }
  const bool scales = instruction.opcode == "mul" || (instruction.opcode == "shl" && by_constant);
  if (scales && folds_into_addition(instruction, dataflow)) return {};
  if (is_one_of(instruction, {"mul", "mad", "mul24", "mad24", "dp4a"})) {
    return {.multiply = words * words};
  }
  if (scales) return {.plain = words};
  if (is_one_of(instruction, {"div", "rem"})) {
    if (by_constant) return {.logic = 2 * words, .multiply = 2 * words};
    return {.plain = 4 * words, .logic = 5 * words, .multiply = 5 * words * words, .special = 1};
  }
  if (is_one_of(instruction, {"popc", "clz", "bfind", "brev"})) return {.special = words};
  return {.logic = words};
}

Recipe conversion_recipe(Type to, Type from) {
  if (!is_real(to) && !is_real(from)) return {.plain = to.width > from.width ? 0.5 : 0};
  const bool is_slow = !is_real(to) || to.width == 64 || from.width == 64;
  if (to.kind == Type::tf32) return {.plain = 1, .logic = 2};
  return is_slow ? Recipe{.special = 1} : Recipe{.logic = 1};
}

// Registers are renamed for free, unless a variable is being given a constant.
Recipe move_recipe(const Instruction& instruction, const Dataflow& dataflow) {
  if (instruction.operands.size() < 2) return {};
  const Operand& source = instruction.operands[1];
  if (source.kind == Operand::reg || source.kind == Operand::list) return {};
  const bool is_index = source.name.starts_with("%tid") || source.name.starts_with("%ctaid");
  const bool is_variable = dataflow.definition(instruction.operands[0]) == nullptr;
  return {.plain = is_index || is_variable ? 1.0 : 0};
}

Recipe recipe_of(const Instruction& instruction, Role role, const Dataflow& dataflow) {
  const std::vector<Type> types = instruction.types();
  // Parameters and constants are operands of other instructions, or are loaded once.
  if (instruction.space() == ptx::Space::param) return {.plain = 0.7};
  if (instruction.opcode == "cvta") return {};
  if (role == Role::load && instruction.space() == ptx::Space::constant) {
    return {.plain = instruction.registers_read().empty() ? 0.5 : 1};
  }
  if (role != Role::compute || types.empty()) return {.plain = 1};
  if (instruction.opcode == "mov") return move_recipe(instruction, dataflow);
  if (instruction.opcode == "cvt") return conversion_recipe(types.front(), types.back());
  if (types.back().kind == Type::predicate) return {};  // comparisons combine as they go
  if (instruction.opcode == "selp") return {.logic = types.back().width / 32.0};
  return is_real(types.back()) ? real_recipe(instruction, types.back(), dataflow)
                               : integer_recipe(instruction, types.back(), dataflow);
}

Demand demand_of(const Recipe& recipe) {
  Demand demand;
  demand[Unit::fp32] = recipe.fp32 * chip::kFp32Cycles;
  demand[Unit::fp64] = recipe.fp64 * chip::kFp64Cycles;
  demand[Unit::logic] = recipe.logic * chip::kLogicCycles;
  demand[Unit::multiply] = recipe.multiply * chip::kMultiplyCycles;
  demand[Unit::special] = recipe.special * chip::kSpecialCycles;
  const double others =
      recipe.plain + recipe.fp64 + recipe.logic + recipe.multiply + recipe.special;
  demand[Unit::issue] = demand[Unit::fp32] + others * chip::kIssueCycles;
  return demand;
}

double latency_of(const Recipe& recipe) {
  return (recipe.plain + recipe.fp32 + recipe.logic + recipe.multiply) * chip::kAluLatency +
         recipe.fp64 * chip::kFp64Latency + recipe.special * chip::kSpecialLatency;
}

}  // namespace

Lowered lower(const Instruction& instruction, const Dataflow& dataflow) {
  if (is_product(instruction)) return lower_product(instruction);
  const Role role = role_of(instruction);
  const Recipe recipe = recipe_of(instruction, role, dataflow);
  const std::vector<Type> types = instruction.types();
  Lowered lowered{role, {}, demand_of(recipe), latency_of(recipe)};
  if (!types.empty()) lowered.arithmetic = arithmetic_of(instruction, types.back());
  if (role == Role::shuffle) {
    lowered.demand[Unit::l1_data] = chip::kShuffleCycles;
    lowered.latency = chip::kShuffleLatency;
  }
  return lowered;
}

}  // namespace gpulab::sim::model
