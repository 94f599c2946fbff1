#include "sim/engine/ops/exclusive_scan.h"

#include "sim/engine/ops/lanewise.h"

namespace gpulab::sim {
namespace {

bool shifts_up(const ir::Instruction& one) {
  return one.opcode == Opcode::shfl && one.has(Modifier::up);
}

void subtract_own_term(const Op& op, Warp& warp) {
  const unsigned width = op.detail->instruction->types[0].width;
  const auto value = [&](Slot slot, unsigned lane) {
    return warp.value(slot, lane, width == 64) << (64 - width);
  };
  const Slot sums = op.slots[0];
  const Slot terms = op.slots[1];
  std::array<Shadow, kWarpSize> shadows{};
  for (const unsigned lane : EachLane{warp.active}) {
    const u64 rest = value(sums, lane) - value(terms, lane);
    if (lane > 0 && has_lane(warp.active, lane - 1) && rest == value(sums, lane - 1)) {
      shadows[lane] = shadow_in_use(op, warp, sums, lane - 1);
    } else if (rest == 0) {  // the first of a part of the warp that is scanned by itself
      shadows[lane] = kDefined;
    } else {
      shadows[lane] =
          std::min(shadow_in_use(op, warp, sums, lane), shadow_in_use(op, warp, terms, lane));
    }
  }
  op.run(op, warp);
  warp.shadows.clear(op.slots[2], op.free_lanes);
  for (const unsigned lane : EachLane{warp.active})
    warp.shadows.set(op.slots[2], lane, shadows[lane]);
}

}  // namespace

void note_exclusive_scan(Emitter& e) {
  constexpr int kLongestScan = 256;  // in instructions
  if (e.operand(1).kind != ir::Operand::reg || e.operand(2).kind != ir::Operand::reg) return;
  int followed = 0;
  const auto carries_sum = [&](const ir::Instruction& one) {
    const bool is_known = shifts_up(one) || one.opcode == Opcode::add ||
                          one.opcode == Opcode::mov || one.opcode == Opcode::cvt ||
                          one.opcode == Opcode::selp;
    return is_known && ++followed < kLongestScan;
  };
  const ir::Slice sources = e.code().uses.sources_of({e.operand(1).index}, carries_sum);
  const auto is_source = [&](const ir::Instruction* one) { return sources.contains(one); };
  if (std::ranges::any_of(sources, [](const ir::Instruction* one) { return shifts_up(*one); }) &&
      std::ranges::any_of(e.code().uses.readers(e.operand(2).index), is_source)) {
    e.on_tainted(subtract_own_term);
  }
}

}  // namespace gpulab::sim
