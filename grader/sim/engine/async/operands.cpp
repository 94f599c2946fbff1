#include "sim/engine/async/operands.h"

#include "sim/engine/cluster.h"
#include "sim/engine/ops/memory_access.h"
#include "sim/engine/ops/request.h"

namespace gpulab::sim {

Object object_at(Warp& warp, const ThreadAt& user, Address address, AccessKind kind) {
  Worker& worker = warp.worker;
  const auto [owner, own_address] = resolve(*warp.block, address);
  if (owner != warp.block) {
    owner->cluster->check_presence(*owner, warp, user.thread % kWarpSize, user);
  }
  Region* const region = worker.find_region(*owner, own_address, kind);
  const bool writes = kind != AccessKind::load;
  if (region == nullptr || (writes && !is_writable(*region))) {
    worker.halt(Stop::illegal_address, user, facts_of_unmapped(worker.memory, address, writes));
  }
  return {*owner, *region, own_address};
}

void halt_at_suspect_operand(const Op& op, Warp& warp) {
  for (const Slot input : op.detail->inputs) report_use(op, warp, input, ValueUse::address);
  throw Halt{Stop::illegal_address};
}

Value generic_address(Emitter& e, std::size_t operand, Space space) {
  const Pointer pointer = pointer_of(e, e.operand(operand), space);
  return add(e, resize(e, pointer.base, true), e.constant(pointer.offset, true));
}

}  // namespace gpulab::sim
