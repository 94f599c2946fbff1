#include "sim/engine/decode/local_objects.h"

#include <algorithm>
#include <optional>
#include <set>

#include "sim/engine/call_stack.h"
#include "sim/ir/register_uses.h"

namespace gpulab::sim {
namespace {

struct FrameUses {
  std::set<std::int64_t> starts{0};
  std::vector<const ir::Operand*> offsets;
};

std::optional<FrameUses> find_frame_uses(const ir::Function& function, const std::string& frame) {
  FrameUses uses;
  std::set<std::uint32_t> pointers;
  const auto is_frame = [&](const ir::Operand& operand) {
    return operand.kind == ir::Operand::reg ? pointers.contains(operand.index)
                                            : operand.name == frame;
  };
  for (const ir::Instruction& instruction : function.instructions) {
    const std::vector<ir::Operand>& operands = instruction.operands;
    const bool copies = ir::is_copy(instruction);
    if (copies && is_frame(operands[1]) && operands[1].value == 0) {
      pointers.insert(operands[0].index);
    } else if (instruction.opcode == ir::Opcode::add &&
               instruction.has_type({ir::Type::unsigned_int, 64}) && operands.size() == 3 &&
               is_frame(operands[1]) && !is_frame(operands[0]) &&
               operands[2].kind == ir::Operand::integer) {
      uses.starts.insert(operands[2].value);
      uses.offsets.push_back(&operands[2]);
    } else {
      for (const ir::Operand& operand : operands) {
        if (is_frame(operand)) return std::nullopt;
        if (std::none_of(operand.parts.begin(), operand.parts.end(), is_frame)) continue;
        if (operand.kind != ir::Operand::address) return std::nullopt;
        uses.offsets.push_back(&operand);
      }
    }
  }
  return uses;
}

}  // namespace

LocalObjects find_local_objects(const ir::Function& function, std::size_t frame_bytes) {
  const auto frame = std::find_if(
      function.variables.begin(), function.variables.end(), [&](const ir::Variable& variable) {
        return variable.name.starts_with("__local_depot") && variable.size == frame_bytes;
      });
  const auto uses =
      frame == function.variables.end() ? std::nullopt : find_frame_uses(function, frame->name);
  const auto is_inside = [&](const ir::Operand* offset) {
    return static_cast<std::size_t>(offset->value) < frame_bytes;
  };
  if (!uses || uses->starts.size() > kMostLocalObjects ||
      !std::all_of(uses->offsets.begin(), uses->offsets.end(), is_inside)) {
    return {{{0, frame_bytes}}};
  }
  LocalObjects objects;
  for (const std::size_t start : uses->starts) {
    if (start > 0) objects.extents.back().size = start - objects.extents.back().offset;
    objects.extents.push_back({start, frame_bytes - start});
  }
  for (const ir::Operand* offset : uses->offsets) {
    objects.moves[offset] =
        (std::distance(uses->starts.begin(), uses->starts.upper_bound(offset->value)) - 1) *
        kLocalGap;
  }
  return objects;
}

}  // namespace gpulab::sim
