#include "sim/engine/ops/lowering.h"

#include <unordered_map>

#include "sim/engine/ops/floats.h"

namespace gpulab::sim {
namespace {

using RuleIndex = std::unordered_map<Opcode, Lowering>;

RuleIndex index_rules(std::initializer_list<Rules> tables) {
  RuleIndex index;
  for (const Rules table : tables) {
    for (const Rule& rule : table) index[rule.opcode] = rule.lower;
  }
  return index;
}

}  // namespace

Lowering find_lowering(const ir::Instruction& instruction) {
  static const RuleIndex kOnFloats = index_rules({float_rules()});
  static const RuleIndex kOthers = index_rules(
      {atomic_rules(), async_copy_rules(), async_store_rules(), bit_rules(), bulk_copy_rules(),
       cluster_rules(), comparison_rules(), control_rules(), conversion_rules(), integer_rules(),
       load_store_rules(), memory_barrier_rules(), move_rules(), surface_rules(), tensor_rules(),
       texture_rules(), warp_wide_rules(), warpgroup_rules()});

  const std::vector<ir::Type>& types = instruction.types;
  if (!types.empty() && is_float(types.back()) && kOnFloats.contains(instruction.opcode)) {
    return kOnFloats.at(instruction.opcode);
  }
  const auto found = kOthers.find(instruction.opcode);
  return found == kOthers.end() ? nullptr : found->second;
}

}  // namespace gpulab::sim
