#include "sim/engine/collectives.h"

#include <algorithm>
#include <cstring>

#include "sim/engine/stepper.h"
#include "sim/engine/warp_scheduler.h"

namespace gpulab::sim {
namespace {

LaneMask mask_of(const Warp& warp, const Op& op, unsigned lane) {
  return warp.lanes<LaneMask>(op.slots[0])[lane];
}

void bring(Warp& warp, const Op& op, LaneMask lanes) {
  Exchange& exchange = warp.worker.exchange;
  exchange.present |= lanes;
  if (op.detail->inputs.size() < 2) return;
  if (lanes == kAllLanes && op.mode != kBringsWideValue) {
    std::memcpy(exchange.values.data(), warp.lanes<std::uint32_t>(op.slots[1]), kRowBytes);
    exchange.upper_halves = {};
  } else {
    for (const unsigned lane : EachLane{lanes}) {
      const std::uint64_t value = warp.value(op.slots[1], lane, op.mode == kBringsWideValue);
      exchange.values[lane] = value;
      exchange.upper_halves[lane] = value >> 32;
    }
  }
  if (!warp.shadows.any()) return;
  for (const unsigned lane : EachLane{lanes & warp.shadows.tainted(op.slots[1])}) {
    exchange.tainted |= lane_bit(lane);
    exchange.shadows[lane] = shadow_in_use(op, warp, op.slots[1], lane);
  }
}

void begin_exchange(Warp& warp) { warp.worker.exchange.present = warp.worker.exchange.tainted = 0; }

// Each set of lanes that shares a mask is ordered within itself.
void order_lanes(Warp& warp, const Op& op) {
  Worker& worker = warp.worker;
  for (LaneMask rest = warp.active; rest != 0;) {
    const unsigned lane = first_lane(rest);
    const LaneMask mask = mask_of(warp, op, lane);
    if (!has_lane(mask, lane) && worker.is_first(op.detail->instruction, 0)) {
      worker.report(warp.at(op, lane), fault::LaneOutsideMask{mask});
    }
    const LaneMask members = mask & worker.exchange.present;
    if (op.detail->instruction->opcode == ir::Opcode::bar_warp) {
      worker.events.lanes_meet(warp.order, members, warp.alive);
    } else {
      worker.events.lanes_exchange(warp.order, members, warp.alive);
    }
    rest &= ~(mask | lane_bit(lane));
  }
}

void complete_collective(Warp& warp, const Op& op) {
  order_lanes(warp, op);
  if (Stepper* const stepper = stepper_of(warp)) stepper->collective_begins(op, warp);
  if (warp.shadows.any()) {
    report_use(op, warp, op.slots[0], ValueUse::warp_mask);
    for (const Slot output : op.detail->outputs) warp.shadows.clear(output, warp.active);
  }
  op.run(op, warp);
}

// Lanes may meet at different instructions of the same kind, as in the two arms of an `if`.
std::vector<Group> waiting_alike(const Warp& warp, const Group& model) {
  const auto& blocks = warp.worker.program.blocks;
  std::vector<Group> alike;
  for (const Group& group : warp.groups) {
    if (group.state == Group::at_collective &&
        blocks[group.at].control.run == blocks[model.at].control.run) {
      alike.push_back(group);
    }
  }
  return alike;
}

// Keeps only lanes whose partners are all there, with the same mask. False if none is left.
bool keep_complete(const Warp& warp, std::vector<Group>& groups) {
  std::array<LaneMask, kWarpSize> masks{};
  for (const Group& group : groups) {
    const Op& op = warp.worker.program.blocks[group.at].control;
    for (const unsigned lane : EachLane{group.lanes}) masks[lane] = mask_of(warp, op, lane);
  }
  for (Group& group : groups) {
    for (const unsigned lane : EachLane{group.lanes}) {
      for (const unsigned partner : EachLane{masks[lane] & warp.alive}) {
        if (masks[partner] != masks[lane]) group.lanes &= ~lane_bit(lane);
      }
    }
  }
  std::erase_if(groups, [](const Group& group) { return group.lanes == 0; });
  return !groups.empty();
}

void release(Warp& warp, const std::vector<Group>& groups) {
  const auto& blocks = warp.worker.program.blocks;
  begin_exchange(warp);
  for (const Group& group : groups) bring(warp, blocks[group.at].control, group.lanes);
  for (Group& waiting : warp.groups) waiting.lanes &= ~warp.worker.exchange.present;
  std::erase_if(warp.groups, [](const Group& group) { return group.lanes == 0; });
  for (const Group& group : groups) {
    warp.active = group.lanes;
    complete_collective(warp, blocks[group.at].control);
    park(warp, {blocks[group.at].next, group.lanes});
  }
}

}  // namespace

bool try_collective(Warp& warp, const BasicBlock& block) {
  if (warp.active != warp.alive) {
    LaneMask named = 0;
    for (const unsigned lane : EachLane{warp.active}) named |= mask_of(warp, block.control, lane);
    if ((named & warp.alive & ~warp.active) != 0) return false;
  }
  begin_exchange(warp);
  bring(warp, block.control, warp.active);
  complete_collective(warp, block.control);
  return true;
}

bool release_collectives(Warp& warp) {
  std::optional<Group> stuck;
  for (const Group& group : warp.groups) {
    if (group.state != Group::at_collective) continue;
    std::vector<Group> alike = waiting_alike(warp, group);
    if (keep_complete(warp, alike)) {
      release(warp, alike);
      return true;
    }
    stuck = group;
  }
  if (!stuck || warp.has_group(Group::yielded) || warp.has_group(Group::waiting)) return false;

  const Op& op = warp.worker.program.blocks[stuck->at].control;
  const unsigned lane = first_lane(stuck->lanes);
  if (warp.worker.is_first(op.detail->instruction, 1)) {
    const LaneMask missing = mask_of(warp, op, lane) & warp.alive & ~stuck->lanes;
    warp.worker.report(warp.at(op, lane), fault::MissingLanes{missing});
  }
  release(warp, {*stuck});
  return true;
}

}  // namespace gpulab::sim
