#include "sim/model/role.h"

#include "chip/chip.h"
#include "chip/geometry.h"

namespace gpulab::sim::model {
namespace {

using ir::Instruction;
using ir::Type;

using ir::Modifier;

bool is_real(const Instruction& instruction) {
  return !instruction.types.empty() && instruction.types.back().is_real();
}

// For one warp.
unsigned tile_volume(const Instruction& instruction) {
  const std::optional<ir::TileShape> shape = instruction.tile;
  const unsigned warps = instruction.opcode == ir::Opcode::wgmma ? 4 : 1;
  return shape ? shape->m * shape->n * shape->k / warps : 0;
}

Arithmetic arithmetic_of_product(const Instruction& instruction) {
  const unsigned volume = tile_volume(instruction);
  const bool is_double = instruction.has_type({Type::floating, 64});
  // The pipe's rate halves each time that the operands' width doubles.
  double cycles = chip().tensor_fp16_cycles * volume / (16 * 8 * 16);
  if (instruction.has_type({Type::tf32, 32}))
    cycles = chip().tensor_tf32_cycles * volume / (16 * 8 * 8);
  if (instruction.opcode == ir::Opcode::wgmma) {
    cycles *= chip().warpgroup_fp16_cycles / chip().tensor_fp16_cycles;
  }
  if (is_double) cycles = chip().fp64_cycles * volume / (2 * kWarpSize);
  if (std::ranges::contains(instruction.types, 8, &Type::width)) cycles /= 2;
  return {2 * volume / kWarpSize, volume / kWarpSize, is_double, cycles};
}

}  // namespace

Role role_of(const Instruction& instruction) {
  const Role role = facts_of(instruction.opcode).pipe;
  const bool is_free = instruction.space == Space::param;
  return is_free || (role == Role::arithmetic && !is_real(instruction)) ? Role::other : role;
}

Arithmetic arithmetic_of(const Instruction& instruction) {
  if (role_of(instruction) == Role::product) return arithmetic_of_product(instruction);
  if (!is_real(instruction)) return {};
  const Type type = instruction.types.back();
  const bool is_double = type.width == 64;
  const unsigned count = type.count * instruction.vector_length();
  const unsigned flops = instruction.has(Modifier::add) ? 1 : facts_of(instruction.opcode).flops;
  const bool multiplies = flops == 2 || instruction.opcode == ir::Opcode::mul;
  return {flops * count, multiplies ? count : 0, is_double};
}

}  // namespace gpulab::sim::model
