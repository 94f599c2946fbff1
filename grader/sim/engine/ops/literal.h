// Operands whose values are known while decoding, so that an instruction can take fewer ops.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/engine/decode/emitter.h"

namespace gpulab::sim {

// Refuses the instruction unless that operand is an integer.
inline std::int64_t literal_operand(Emitter& e, std::size_t operand) {
  if (e.operand(operand).kind != ir::Operand::integer) e.refuse();
  return e.operand(operand).value;
}

inline std::optional<std::uint64_t> literal_bits(Emitter& e, Value value) {
  const std::optional<std::size_t> index = e.draft().values[value.id].preset;
  if (!index) return std::nullopt;
  const Preset& preset = e.draft().program.presets[*index];
  return preset.kind == Preset::constant ? std::optional(preset.value) : std::nullopt;
}

}  // namespace gpulab::sim
