#include "sim/model/role.h"

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <string_view>

#include "sim/geometry.h"
#include "sim/model/h100.h"

namespace gpulab::sim::model {
namespace {

using ptx::Instruction;
using ptx::Type;

bool is_one_of(const Instruction& instruction, std::initializer_list<std::string_view> opcodes) {
  return std::find(opcodes.begin(), opcodes.end(), instruction.opcode) != opcodes.end();
}

bool is_real(const Instruction& instruction) {
  const std::vector<Type> types = instruction.types();
  return !types.empty() &&
         (types.back().kind == Type::floating || types.back().kind == Type::bfloat);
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

Arithmetic arithmetic_of_product(const Instruction& instruction) {
  const unsigned volume = tile_volume(instruction);
  const bool is_double = instruction.has("f64");
  // The pipe's rate halves each time that the operands' width doubles.
  double cycles = chip::kTensorFp16Cycles * volume / (16 * 8 * 16);
  if (instruction.has("tf32")) cycles = chip::kTensorTf32Cycles * volume / (16 * 8 * 8);
  if (is_double) cycles = chip::kFp64Cycles * volume / (2 * kWarpSize);
  if (instruction.has("s8") || instruction.has("u8")) cycles /= 2;
  return {2 * volume / kWarpSize, volume / kWarpSize, is_double, cycles};
}

}  // namespace

Role role_of(const Instruction& instruction) {
  const auto is_wmma = [&](std::string_view action) {
    return instruction.opcode == "wmma" && instruction.has(action);
  };
  if (instruction.space() == ptx::Space::param) return Role::other;
  if (instruction.opcode == "mma" || is_wmma("mma")) return Role::product;
  if (is_one_of(instruction, {"ld", "ldu", "ldmatrix"}) || is_wmma("load")) return Role::load;
  if (is_one_of(instruction, {"st", "stmatrix"}) || is_wmma("store")) return Role::store;
  if (is_one_of(instruction, {"atom", "red"})) return Role::atomic;
  if (instruction.opcode == "cp") {
    if (instruction.has("global")) return Role::async_copy;
    return instruction.has("commit_group") ? Role::async_commit : Role::async_wait;
  }
  if (is_one_of(instruction, {"shfl", "redux"})) return Role::shuffle;
  if (is_one_of(instruction, {"bar", "barrier"}) && !instruction.has("warp")) return Role::barrier;
  if (is_one_of(instruction, {"bra", "brx", "ret", "exit"})) return Role::branch;
  if (instruction.opcode == "call") return Role::call;
  const bool is_simple = is_one_of(instruction, {"add", "sub", "mul", "fma", "mad"});
  return is_simple && is_real(instruction) ? Role::arithmetic : Role::other;
}

Arithmetic arithmetic_of(const Instruction& instruction) {
  if (role_of(instruction) == Role::product) return arithmetic_of_product(instruction);
  if (!is_real(instruction)) return {};
  const Type type = instruction.types().back();
  const bool is_double = type.width == 64;
  const unsigned count = type.count * instruction.vector_length();
  if (is_one_of(instruction, {"fma", "mad"})) return {2 * count, count, is_double};
  if (instruction.opcode == "mul") return {count, count, is_double};
  const bool counts =
      instruction.has("add") || is_one_of(instruction, {"add", "sub", "div", "rcp", "sqrt", "rsqrt",
                                                        "ex2", "lg2", "sin", "cos", "tanh"});
  return {counts ? count : 0, 0, is_double};
}

}  // namespace gpulab::sim::model
